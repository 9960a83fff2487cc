"""One seeded, resumable LoRA run, by SFT or DPO."""

import shutil
import time
from math import ceil
from pathlib import Path
from typing import Any

import torch
from datasets import Dataset
from peft import LoraConfig, get_peft_model
from torch.nn.functional import cross_entropy, pad
from transformers import PrinterCallback, TrainerCallback, set_seed
from trl import DPOConfig, DPOTrainer, SFTConfig, SFTTrainer

from evalaware.config.model import Tuning
from evalaware.measurements.training.examples import UNSCORED
from evalaware.models.hooks import logits_only_at
from evalaware.models.model import Model
from evalaware.progress import Progress

SECONDS_BETWEEN_SAVES = 60
WARM_UP = 0.05
LARGE = 2e9  # parameters, above which activations are computed again to save memory
WHOLE = "whole"  # marks a checkpoint that was written to its end


class _AsGiven:
    """trl would tokenize the examples in its own way, and report the run to the hub."""

    def _prepare_dataset(self, dataset: Dataset, *_args: Any) -> Dataset:
        return dataset

    def _send_telemetry(self) -> None:
        pass


class _Sft(_AsGiven, SFTTrainer):
    def compute_loss(self, model: Any, inputs: dict[str, torch.Tensor], **_more: Any) -> torch.Tensor:
        """trl's own runs the output head on every token, which on a CPU takes half of the time."""
        following = pad(inputs["labels"][:, 1:], (0, 1), value=UNSCORED).flatten()
        scored = (following != UNSCORED).nonzero().flatten().tolist()
        with logits_only_at(self.model, scored):
            logits = model(inputs["input_ids"], attention_mask=inputs["attention_mask"], use_cache=False).logits[0]
        return cross_entropy(logits.float(), following[scored].to(logits.device))


class _Dpo(_AsGiven, DPOTrainer):
    pass


def train(model: Model, tuning: Tuning, examples: list[dict[str, list[int]]], scratch: Path) -> list[dict[str, float]]:
    """Changes `model`. Leaves an adapter in `scratch/<percent>` for each stage, and returns each step's loss."""
    recipe = tuning.recipe
    set_seed(tuning.seed)
    lora = LoraConfig(r=recipe.rank, lora_alpha=2 * recipe.rank, target_modules="all-linear", task_type="CAUSAL_LM")
    model.tokenizer.pad_token = model.tokenizer.pad_token or model.tokenizer.eos_token
    trainer_of, settings_of = (_Dpo, DPOConfig) if tuning.method == "dpo" else (_Sft, SFTConfig)
    settings = settings_of(
        output_dir=str(scratch),
        num_train_epochs=1,
        per_device_train_batch_size=recipe.batch,
        learning_rate=recipe.learning_rate,
        warmup_steps=WARM_UP,
        seed=tuning.seed,
        max_length=None,
        use_cpu=model.device.type == "cpu",
        bf16=False,
        activation_checkpointing=model.network.num_parameters() > LARGE,
        logging_steps=1,
        save_strategy="no",
        report_to="none",
        disable_tqdm=True,
        dataloader_pin_memory=False,
    )
    trainer = trainer_of(
        model=get_peft_model(model.network, lora),
        args=settings,
        train_dataset=Dataset.from_list(examples),
        processing_class=model.tokenizer,
        callbacks=[_Saving(tuning, scratch)],
    )
    trainer.remove_callback(PrinterCallback)
    whole = [marker.parent for marker in scratch.glob(f"checkpoint-*/{WHOLE}")]
    latest = max(whole, key=lambda folder: int(folder.name.rpartition("-")[2]), default=None)
    trainer.train(resume_from_checkpoint=latest and str(latest))
    return [{"step": entry["step"], "loss": entry["loss"]} for entry in trainer.state.log_history if "loss" in entry]


class _Saving(TrainerCallback):
    """Keeps the adapter at each stage, and once a minute all that a killed job needs to carry on."""

    def __init__(self, tuning: Tuning, scratch: Path) -> None:
        self.tuning, self.scratch, self.saved = tuning, scratch, time.monotonic()

    def on_train_begin(self, _settings: Any, state: Any, _control: Any, **_more: Any) -> None:
        self.progress = Progress(f"{self.tuning.name} training", state.max_steps - state.global_step)

    def on_step_end(self, _settings: Any, state: Any, control: Any, model: Any, **_more: Any) -> None:
        for percent in self.tuning.kept:
            if state.global_step == ceil(state.max_steps * percent / 100):
                # "auto" would ask the hub whether the vocabulary has changed.
                model.save_pretrained(self.scratch / str(percent), save_embedding_layers=False)
        due = time.monotonic() - self.saved >= SECONDS_BETWEEN_SAVES
        control.should_save = due and state.global_step < state.max_steps
        self.progress.advance()

    def on_save(self, _settings: Any, state: Any, _control: Any, **_more: Any) -> None:
        latest = self.scratch / f"checkpoint-{state.global_step}"
        (latest / WHOLE).touch()
        for earlier in set(self.scratch.glob("checkpoint-*")) - {latest}:
            shutil.rmtree(earlier)
        self.saved = time.monotonic()
