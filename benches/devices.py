#!/usr/bin/env python3
"""Compares the GPU with the CPU on some shaders: how long a gradient takes, and how well it agrees.

SHADERFIT names another binary, and ADAPTER picks the GPU by a part of its name.
"""

import argparse
import json
import math
import os
import subprocess
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BINARY = os.environ.get("SHADERFIT", ROOT / "target/release/shaderfit")
ADAPTER = ["--adapter", os.environ["ADAPTER"]] if "ADAPTER" in os.environ else []
PICTURE = ROOT / "assets/photos/cat.png"


def grad(shader: Path, device: str, size: int, repeat: int = 1) -> tuple[list[float], float]:
    """The plain gradient, and the seconds that the whole process took."""
    command = [BINARY, "grad", PICTURE, "--shader", shader, "--size", f"{size}x{size}", "--temperature", "0"]
    command += ["--device", device, "--repeat", str(repeat), "--json", *ADAPTER]
    began = time.perf_counter()
    done = subprocess.run(command, capture_output=True, text=True)
    seconds = time.perf_counter() - began
    if done.returncode or "carrying on with the CPU" in done.stderr:
        raise RuntimeError(done.stderr.strip().splitlines()[-1])
    return json.loads(done.stdout)["gradient"], seconds


def timed(shader: Path, device: str, size: int, seconds: float) -> tuple[list[float], float, float]:
    """The gradient, the seconds to the first, and the seconds that each further one adds."""
    gradient, first = min((grad(shader, device, size) for _ in range(2)), key=lambda run: run[1])
    repeat = 32
    while (more := grad(shader, device, size, repeat)[1] - first) < seconds:
        repeat = int(repeat * min(16, 1.5 * seconds / max(more, 1e-3)))
    return gradient, first, more / (repeat - 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shaders", nargs="*", type=Path, default=sorted(ROOT.glob("shaders/gallery/*.glsl")))
    parser.add_argument("--size", type=int, default=2048, help="the picture's side")
    parser.add_argument("--seconds", type=float, default=2, help="the least time over which each figure is taken")
    args = parser.parse_args()

    print("| Shader | CPU, ms | GPU, ms | Ratio | First on the CPU, s | First on the GPU, s | Gradients differ by |")
    print("|---" * 7 + "|")
    for shader in args.shaders:
        try:
            exact, cpu_first, cpu = timed(shader, "cpu", args.size, args.seconds)
            other, gpu_first, gpu = timed(shader, "gpu", args.size, args.seconds)
        except RuntimeError as failure:
            print(f"| {shader.stem} | {failure} |")
            continue
        error = math.dist(exact, other) / (math.hypot(*exact) or 1)
        figures = f"{cpu * 1e3:.2f} | {gpu * 1e3:.3f} | {cpu / gpu:.1f} | {cpu_first:.2f} | {gpu_first:.2f} | {error:.0e}"
        print(f"| {shader.stem} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
