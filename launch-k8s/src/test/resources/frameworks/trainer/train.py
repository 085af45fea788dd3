"""Trains a tiny BERT to tell whether a sequence has more high tokens than low ones."""
import logging
import os
import random

from datasets import Dataset
from transformers import AutoModelForSequenceClassification, BertConfig, Trainer, TrainingArguments, set_seed
from transformers.trainer_utils import get_last_checkpoint

logging.basicConfig(level=logging.INFO)
logger = logging.getLogger(__name__)

args = TrainingArguments(
    output_dir="output",
    per_device_train_batch_size=16,
    learning_rate=1e-3,
    max_steps=900,
    logging_steps=50,
    save_steps=300,
    save_total_limit=2,
)
logger.info("Process rank: %d of %d, device: %s", args.process_index, args.world_size, args.device)
set_seed(args.seed)

rows = [[random.randrange(100) for _ in range(32)] for _ in range(2000)]
dataset = Dataset.from_dict({"input_ids": rows, "labels": [int(sum(row) > 32 * 49.5) for row in rows]})
model = AutoModelForSequenceClassification.from_config(
    BertConfig(vocab_size=100, hidden_size=32, num_hidden_layers=2, num_attention_heads=2, intermediate_size=64)
)

last_checkpoint = get_last_checkpoint(args.output_dir) if os.path.isdir(args.output_dir) else None
if last_checkpoint is not None:
    logger.info("Resuming from %s", last_checkpoint)

trainer = Trainer(model=model, args=args, train_dataset=dataset)
trainer.train(resume_from_checkpoint=last_checkpoint)
trainer.save_model()
