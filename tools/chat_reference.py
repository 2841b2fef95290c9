"""The references for examples/chat.

`tokens` writes examples/chat/tests/reference.json with `transformers`, which needs torch too.
`speed` times one decode step of the same model in NumPy, in f32, with a cache of keys and values.
"""

import argparse
import importlib
import json
import math
import time
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
FIXTURE = Path(__file__).resolve().parents[1] / "examples/chat/tests/reference.json"

Floats = NDArray[np.float32]

# The prompt, whether it skips the chat template, and how many tokens to generate. The long one
# takes three parts of a prefill, and its answer goes on into a fourth page of the cache.
PROMPTS = [
    ("What is the capital of France?", False, 32),
    ("Translate “thank you” into Chinese (中文).", False, 24),
    ("def fibonacci(n):", True, 32),
    (" ".join(f"{n} squared is {n * n}." for n in range(1, 39)), True, 40),
]

TINY = {
    "model_type": "llama",
    "vocab_size": 96,
    "hidden_size": 32,
    "intermediate_size": 48,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "max_position_embeddings": 256,
    "eos_token_id": None,
}
STRETCH = {"factor": 4.0, "original_max_position_embeddings": 64}

# What the real model does not have: the type of the weights, and changes to the configuration.
VARIANTS: list[tuple[str, dict[str, object]]] = [
    ("F32", {"attention_bias": True, "mlp_bias": True, "head_dim": 32}),
    ("F16", {"num_key_value_heads": 1, "head_dim": 12}),
    ("F16", {"rope_scaling": {"type": "linear", "factor": 4.0}}),
    ("F16", {"rope_parameters": {"rope_type": "yarn", "rope_theta": 500.0, **STRETCH}}),
    (
        "F16",
        {
            "rope_scaling": {
                "rope_type": "llama3",
                "low_freq_factor": 1.0,
                "high_freq_factor": 4.0,
                **STRETCH,
            }
        },
    ),
]


def module(name: str) -> Any:
    """These packages are too large to install only for checking types."""
    return importlib.import_module(name)


def continuation(
    model: Any, prompt: list[int], count: int, stop: int | None
) -> dict[str, object]:
    """The greedy tokens, and by how much the best logit led the second for each."""
    torch, tokens = module("torch"), list(prompt)
    margins: list[float] = []
    while len(margins) < count and (not margins or tokens[-1] != stop):
        with torch.no_grad():
            best = model(torch.tensor([tokens])).logits[0, -1].topk(2)
        tokens.append(int(best.indices[0]))
        margins.append(math.floor(100 * float(best.values[0] - best.values[1])) / 100)
    return {"prompt": prompt, "tokens": tokens[len(prompt) :], "margins": margins}


def made_up(name: str, shape: list[int]) -> Floats:
    """Weights that the test can make too, and that every float type holds exactly."""
    seed = sum(at * byte for at, byte in enumerate(name.encode()))
    mixed = (
        np.arange(math.prod(shape), dtype=np.uint32) + np.uint32(977 * seed)
    ) * np.uint32(2654435761)
    mixed = ((mixed ^ (mixed >> 15)) * np.uint32(2246822519)) >> 25
    # Large logits lead by a margin more often.
    divisor = 16 if name == "lm_head.weight" else 64 if len(shape) == 1 else 128
    return np.asarray((mixed.astype(np.float32) - 64) / divisor).reshape(shape)


def tiny_case(kind: str, changes: dict[str, object]) -> dict[str, object]:
    torch, transformers = module("torch"), module("transformers")
    config = TINY | changes
    model = transformers.LlamaForCausalLM(
        transformers.LlamaConfig.from_dict(json.loads(json.dumps(config)))
    )
    shapes = {name: list(tensor.shape) for name, tensor in model.state_dict().items()}
    model.load_state_dict(
        {name: torch.tensor(made_up(name, shape)) for name, shape in shapes.items()}
    )
    prompt = [at * at % 89 for at in range(40)]
    first_layer = {name: shape for name, shape in shapes.items() if ".1." not in name}
    return {
        "type": kind,
        "config": config,
        "shapes": first_layer,
        **continuation(model.eval(), prompt, 24, None),
    }


def write_tokens() -> None:
    torch, transformers = module("torch"), module("transformers")
    tokenizer = transformers.AutoTokenizer.from_pretrained(MODEL)
    model = transformers.AutoModelForCausalLM.from_pretrained(
        MODEL, dtype=torch.float32
    )
    real = []
    for text, raw, count in PROMPTS:
        chat = [{"role": "user", "content": text}]
        encoded = (
            tokenizer(text)
            if raw
            else tokenizer.apply_chat_template(chat, add_generation_prompt=True)
        )
        case = continuation(model, encoded["input_ids"], count, tokenizer.eos_token_id)
        answer = tokenizer.decode(case["tokens"], skip_special_tokens=True)
        real.append({"text": text, "raw": raw, "answer": answer, **case})
    method = (
        f"tools/chat_reference.py tokens: greedy, in f32 on a CPU, with transformers {transformers.__version__} "
        f"and torch {torch.__version__}. A margin is the best logit less the second. The real model is {MODEL} (Apache-2.0)."
    )

    def lines(cases: list[dict[str, object]]) -> str:
        return ",\n".join(
            json.dumps(case, separators=(",", ":"), ensure_ascii=False)
            for case in cases
        )

    tiny = [tiny_case(kind, changes) for kind, changes in VARIANTS]
    FIXTURE.write_text(
        f'{{"method": {json.dumps(method)},\n"real": [\n{lines(real)}\n],\n"tiny": [\n{lines(tiny)}\n]}}\n',
        "utf-8",
    )


class Decoder:
    """The model in NumPy, one token at a time."""

    def __init__(self, room: int) -> None:
        model = module("transformers").AutoModelForCausalLM.from_pretrained(MODEL)
        self.config = model.config
        self.weights: dict[str, Floats] = {
            name: tensor.float().numpy().copy()
            for name, tensor in model.state_dict().items()
        }
        layers, heads, width = (
            self.config.num_hidden_layers,
            self.config.num_key_value_heads,
            self.config.head_dim,
        )
        self.cache = np.zeros((layers, 2, heads, room, width), np.float32)
        turns = self.config.rope_parameters["rope_theta"] ** (
            -np.arange(0, width, 2) / width
        )
        self.angles = np.tile(np.outer(np.arange(room), turns), 2).astype(np.float32)

    def norm(self, x: Floats, name: str) -> Floats:
        return np.asarray(
            x
            / np.sqrt(np.mean(x * x) + self.config.rms_norm_eps)
            * self.weights[f"{name}.weight"]
        )

    def project(self, name: str, x: Floats) -> Floats:
        return self.weights[f"{name}.weight"] @ x

    def step(self, token: int, at: int) -> int:
        x = self.weights["model.embed_tokens.weight"][token]
        cos, sin, width = (
            np.cos(self.angles[at]),
            np.sin(self.angles[at]),
            self.config.head_dim,
        )
        for index, (keys, values) in enumerate(self.cache):
            layer = f"model.layers.{index}"
            y = self.norm(x, f"{layer}.input_layernorm")
            q, k, v = (
                self.project(f"{layer}.self_attn.{part}_proj", y).reshape(-1, width)
                for part in "qkv"
            )
            q, k = (
                h * cos + np.hstack([-h[:, width // 2 :], h[:, : width // 2]]) * sin
                for h in (q, k)
            )
            keys[:, at], values[:, at] = k, v
            scores = (
                q.reshape(len(k), -1, width)
                @ keys[:, : at + 1].swapaxes(1, 2)
                / width**0.5
            )
            shares = np.exp(scores - scores.max(-1, keepdims=True))
            mixed = shares / shares.sum(-1, keepdims=True) @ values[:, : at + 1]
            x = x + self.project(f"{layer}.self_attn.o_proj", mixed.ravel())
            y = self.norm(x, f"{layer}.post_attention_layernorm")
            gate, up = (
                self.project(f"{layer}.mlp.{part}_proj", y) for part in ("gate", "up")
            )
            x = x + self.project(
                f"{layer}.mlp.down_proj", gate / (1 + np.exp(-gate)) * up
            )
        assert x.dtype == np.float32
        return int(self.project("lm_head", self.norm(x, "model.norm")).argmax())


def report_speed() -> None:
    case = json.loads(FIXTURE.read_text("utf-8"))["real"][2]
    prompt, steps = case["prompt"], 128
    decoder = Decoder(len(prompt) + steps)
    tokens = [decoder.step(token, at) for at, token in enumerate(prompt)][-1:]
    wall, cpu = time.perf_counter(), time.process_time()
    for at in range(len(prompt), len(prompt) + steps):
        tokens.append(decoder.step(tokens[-1], at))
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    assert tokens[: len(case["tokens"])] == case["tokens"], (
        "NumPy and transformers differ"
    )
    print(
        f"{steps} tokens, {1e3 * wall / steps:.1f} ms a token ({1e3 * cpu / steps:.1f} ms of CPU time)"
    )


if __name__ == "__main__":
    commands = {"tokens": write_tokens, "speed": report_speed}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", choices=commands)
    commands[parser.parse_args().command]()
