# The sizes of the paper's networks, from which `evalaware bench` builds them with random weights.
# A key stands for the configured models whose names begin with it. Depth and width come from conf/model.
qwen3-8b: {model_type: qwen3, num_attention_heads: 32, num_key_value_heads: 8, head_dim: 128, intermediate_size: 12288, vocab_size: 151936}
qwen3-32b: {model_type: qwen3, num_attention_heads: 64, num_key_value_heads: 8, head_dim: 128, intermediate_size: 25600, vocab_size: 151936}
olmo3-7b: {model_type: olmo3, num_attention_heads: 32, num_key_value_heads: 32, intermediate_size: 11008, vocab_size: 100278, sliding_window: 4096}
olmo3-32b: {model_type: olmo3, num_attention_heads: 40, num_key_value_heads: 8, intermediate_size: 27648, vocab_size: 100278, sliding_window: 4096}
gemma4-31b:
  model_type: gemma4_text
  num_attention_heads: 32
  num_key_value_heads: 16
  head_dim: 256
  num_global_key_value_heads: 4
  global_head_dim: 512
  attention_k_eq_v: true
  intermediate_size: 21504
  vocab_size: 262144
  sliding_window: 1024
  hidden_size_per_layer_input: 0
