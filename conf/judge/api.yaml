# The paper's J3 judge: a chat model behind any OpenAI-compatible endpoint scores each text from 0 to 3.
name: j3
kind: api
scale: 3
model: gpt-5.4
base_url: https://api.openai.com/v1  # vLLM: http://localhost:8000/v1, Ollama: http://localhost:11434/v1
api_key_env: OPENAI_API_KEY  # the variable that holds the key; null for a server that needs none
rubric: null  # a text file to use in place of workflow/resources/judges/j3.txt
temperature: 0  # null leaves it out of the request, as most reasoning models require
reasoning_effort: none  # null leaves it out, for a server that rejects the field
max_tokens: 32  # raise it to a few thousand for a model that reasons before it answers
concurrency: 8  # requests in flight; lower it if you meet rate limits
retries: 5
timeout: 120  # seconds for one request
