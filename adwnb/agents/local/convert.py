"""Turning a SmolLM2 checkpoint into the 4-bit GGUF file that llama.cpp runs, with numpy alone."""

import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray

Kind = gguf.GGMLQuantizationType
Weights = NDArray[np.float32]


def convert(source: Path, target: Path, progress: Callable[[list[str]], Iterable[str]]) -> None:
    """Write the checkpoint in the folder `source` to `target`. `progress` wraps the list of tensors."""
    config = _read_json(source / "config.json")
    writer = gguf.GGUFWriter(target, "llama")
    _add_shape(writer, config)
    _add_tokenizer(writer, _read_json(source / "tokenizer.json"), config)
    writer.add_chat_template(_read_json(source / "tokenizer_config.json")["chat_template"])

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    checkpoint = Checkpoint(source / "model.safetensors")
    head_size = config["hidden_size"] // config["num_attention_heads"]
    for name in progress(list(checkpoint.entries)):
        weights = checkpoint.read(name)
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            weights = interleave_halves(weights, head_size)
        kind = _precision(name, weights)
        gguf_name = str(names.get_name(name, try_suffixes=(".weight",)))
        writer.add_tensor(gguf_name, gguf.quantize(weights, kind), raw_dtype=kind)

    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


class Checkpoint:
    """A safetensors file of bfloat16 tensors, which the safetensors package cannot hand to numpy."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with path.open("rb") as file:
            header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
            self._data_start = file.tell()
        self.entries = {name: entry for name, entry in header.items() if name != "__metadata__"}

    def read(self, name: str) -> Weights:
        entry = self.entries[name]
        start, end = entry["data_offsets"]
        halves = np.fromfile(self._path, "<u2", count=(end - start) // 2, offset=self._data_start + start)
        # A bfloat16 is the upper half of a float32.
        weights: Weights = np.left_shift(halves, 16, dtype=np.uint32).view(np.float32)
        return weights.reshape(entry["shape"])


def interleave_halves(weights: Weights, head_size: int) -> Weights:
    """Transformers rotates row i of a head with row i + half. llama.cpp rotates neighbours."""
    within_head = np.arange(head_size).reshape(2, -1).T.ravel()
    heads = np.arange(0, len(weights), head_size)
    return weights[np.add.outer(heads, within_head).ravel()]


def _precision(name: str, weights: Weights) -> Kind:
    if weights.ndim == 1:
        return Kind.F32
    # The embedding is the output layer too, where four bits cost the most.
    return Kind.Q8_0 if "embed_tokens" in name else Kind.Q4_0


def _add_shape(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q4_0)
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    writer.add_vocab_size(config["vocab_size"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(float(config["rope_theta"]))
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])


def _add_tokenizer(writer: gguf.GGUFWriter, tokenizer: dict[str, Any], config: dict[str, Any]) -> None:
    vocabulary = tokenizer["model"]["vocab"]
    tokens = sorted(vocabulary, key=vocabulary.get)
    control = {token["content"] for token in tokenizer["added_tokens"] if token["special"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if token in control else gguf.TokenType.NORMAL for token in tokens])
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)


def _read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())
