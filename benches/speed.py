#!/usr/bin/env python3
"""Times one loss and gradient of each scene, beside ports of it to Dr.Jit, Slang and JAX.

SHADERFIT names another binary, and ADAPTER picks shaderfit's GPU by a part of its name.
"""

import argparse
import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
BINARY = os.environ.get("SHADERFIT", str(HERE.parent / "target/release/shaderfit"))
ADAPTER = ["--adapter", os.environ["ADAPTER"]] if "ADAPTER" in os.environ else []
TARGET_SHADER = HERE.parent / "tests/shaders/edges/sunset.glsl"
SCENES = ["waves", "marble", "raymarch", "discs", "splats"]
PEERS = {"cpu": ["drjit", "slang", "jax"], "gpu": ["slang", "jax"]}
# Each of shaderfit's times is taken over at least this long.
SECONDS = 1.0
# Gradients that differ by more than this fraction are not of the same loss.
TOLERANCE = 0.02


@dataclass(frozen=True)
class Timing:
    name: str
    seconds: float
    gradient: list[float]


def output_of(*command: object) -> str:
    done = subprocess.run([str(part) for part in command], capture_output=True, text=True, check=False)
    if done.returncode or "carrying on with the CPU" in done.stderr:
        sys.exit(done.stderr)
    return done.stdout


def own(scene: Path, target: Path, device: str, *options: str) -> Timing:
    """Timed from outside: what one more `--repeat` adds to the whole process."""
    command = [BINARY, "grad", target, "--shader", scene, "--device", device, "--json", *ADAPTER, *options]

    def run(repeat: int) -> tuple[float, str]:
        began = time.perf_counter()
        output = output_of(*command, "--repeat", repeat)
        return time.perf_counter() - began, output

    (first, output), repeat = min(run(1) for _ in range(3)), 32
    while (more := run(repeat)[0] - first) < SECONDS:
        repeat = int(repeat * min(16, 1.5 * SECONDS / max(more, 1e-3)))
    return Timing("shaderfit", more / (repeat - 1), json.loads(output)["gradient"])


def peer(name: str, scene: Path, target: Path, device: str) -> Timing:
    on_gpu = ["--gpu"] if device == "gpu" else []
    output = output_of(sys.executable, HERE / "peers" / f"with_{name}.py", scene, target, *on_gpu)
    result = json.loads(output.splitlines()[-1])
    return Timing(name, result["seconds"], result["gradient"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenes", nargs="*", default=SCENES, metavar="SCENE", help=", ".join(SCENES))
    parser.add_argument("--size", type=int, default=512, help="the picture's side, a multiple of 64")
    parser.add_argument("--device", choices=PEERS, default="cpu")
    parser.add_argument("--peers", nargs="+", choices=PEERS["cpu"], help="all that run on the device, if left out")
    args = parser.parse_args()

    print("| Scene | Plain, ms | With edges, ms | Fastest peer | Its ms | Ratio | Ratio with edges |")
    print("|---" * 7 + "|")
    ratios = []
    with tempfile.TemporaryDirectory() as folder:
        target = Path(folder) / "target.png"
        output_of(BINARY, "render", TARGET_SHADER, "--size", f"{args.size}x{args.size}", "-o", target)
        for name in args.scenes:
            scene = HERE / "scenes" / f"{name}.glsl"
            plain, edges = own(scene, target, args.device, "--temperature", "0"), own(scene, target, args.device)
            others = (peer(other, scene, target, args.device) for other in args.peers or PEERS[args.device])
            best = min(others, key=lambda timing: timing.seconds)
            if math.dist(plain.gradient, best.gradient) > TOLERANCE * math.hypot(*best.gradient):
                sys.exit(f"{name}: the gradient is not {best.name}'s")
            ratios.append([best.seconds / plain.seconds, best.seconds / edges.seconds])
            row = [name, f"{plain.seconds * 1e3:.3g}", f"{edges.seconds * 1e3:.3g}", best.name]
            row += [f"{best.seconds * 1e3:.3g}", *(f"{ratio:.1f}" for ratio in ratios[-1])]
            print("|", " | ".join(row), "|", flush=True)
    means = (f"{statistics.geometric_mean(column):.1f}" for column in zip(*ratios, strict=True))
    print("| Geometric mean | | | | |", " | ".join(means), "|")


if __name__ == "__main__":
    main()
