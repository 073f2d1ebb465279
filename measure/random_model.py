"""Write a model of Qwen2.5-Coder-14B's shape with random weights, for timing: python random_model.py FOLDER

It needs a GPU with 30 GB free, and as much disk. Its tokens are bytes.
"""

import sys

import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers
from transformers import AutoModelForCausalLM, PreTrainedTokenizerFast, Qwen2Config

CONFIG = Qwen2Config(
    vocab_size=152_064,
    hidden_size=5120,
    intermediate_size=13_824,
    num_hidden_layers=48,
    num_attention_heads=40,
    num_key_value_heads=8,
    max_position_embeddings=32_768,
)

with torch.device("cuda"):
    model = AutoModelForCausalLM.from_config(CONFIG, dtype=torch.bfloat16)
model.save_pretrained(sys.argv[1], max_shard_size="4GB")
alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
tokenizer = Tokenizer(models.BPE({letter: number for number, letter in enumerate(alphabet)}, []))
tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
tokenizer.decoder = decoders.ByteLevel()
PreTrainedTokenizerFast(tokenizer_object=tokenizer).save_pretrained(sys.argv[1])
