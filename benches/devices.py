#!/usr/bin/env python3
"""Compares the GPU with the CPU, and with other tools: how long a gradient takes, and how well it agrees.

SHADERFIT names another binary, and ADAPTER picks the GPU by a part of its name.
"""

import argparse
import json
import math
import os
import shlex
import subprocess
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BINARY = os.environ.get("SHADERFIT", ROOT / "target/release/shaderfit")
ADAPTER = ["--adapter", os.environ["ADAPTER"]] if "ADAPTER" in os.environ else []
TARGET_SHADER = ROOT / "tests/shaders/edges/sunset.glsl"


def grad(shader: Path, device: str, target: Path, repeat: int = 1) -> tuple[list[float], float]:
    """The plain gradient, and the seconds that the whole process took."""
    command = [BINARY, "grad", target, "--shader", shader, "--temperature", "0"]
    command += ["--device", device, "--repeat", str(repeat), "--json", *ADAPTER]
    began = time.perf_counter()
    done = subprocess.run(command, capture_output=True, text=True)
    seconds = time.perf_counter() - began
    if done.returncode or "carrying on with the CPU" in done.stderr:
        raise RuntimeError(done.stderr.strip().splitlines()[-1])
    return json.loads(done.stdout)["gradient"], seconds


def timed(shader: Path, device: str, target: Path, seconds: float) -> tuple[list[float], float, float]:
    """The gradient, the seconds to the first, and the seconds that each further one adds."""
    gradient, first = min((grad(shader, device, target) for _ in range(2)), key=lambda run: run[1])
    repeat = 32
    while (more := grad(shader, device, target, repeat)[1] - first) < seconds:
        repeat = int(repeat * min(16, 1.5 * seconds / max(more, 1e-3)))
    return gradient, first, more / (repeat - 1)


def peer(command: str, shader: Path, target: Path) -> dict:
    done = subprocess.run([*shlex.split(command), shader, target], stdout=subprocess.PIPE, text=True)
    if done.returncode:
        raise RuntimeError(f"`{command}` failed")
    return json.loads(done.stdout.splitlines()[-1])


def error(got: list[float], exact: list[float]) -> str:
    return f"{math.dist(got, exact) / (math.hypot(*exact) or 1):.0e}"


def figures(shader: Path, target: Path, seconds: float, peers: list[str]) -> list[str]:
    exact, cpu_first, cpu = timed(shader, "cpu", target, seconds)
    other, gpu_first, gpu = timed(shader, "gpu", target, seconds)
    row = [f"{cpu * 1e3:.2f}", f"{gpu * 1e3:.3f}", f"{cpu / gpu:.3g}", f"{cpu_first:.2f}", f"{gpu_first:.2f}"]
    row += [error(other, exact)]
    if peers:
        best = min((peer(command, shader, target) for command in peers), key=lambda result: result["seconds"])
        row += [f"{best['seconds'] * 1e3:.3f}", f"{best['seconds'] / gpu:.3g}", error(best["gradient"], exact)]
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shaders", nargs="*", type=Path, default=sorted(ROOT.glob("shaders/gallery/*.glsl")))
    parser.add_argument("--size", type=int, default=2048, help="the picture's side")
    parser.add_argument("--seconds", type=float, default=2, help="the least time over which each figure is taken")
    parser.add_argument(
        "--peer",
        action="append",
        default=[],
        metavar="COMMAND",
        help='is given a shader and a picture, and ends with a line of JSON that has "seconds" and "gradient"',
    )
    args = parser.parse_args()

    heads = ["Shader", "CPU, ms", "GPU, ms", "Over the CPU", "First on the CPU, s", "First on the GPU, s", "GPU's error"]
    heads += ["Fastest peer, ms", "Over that peer", "Its error"] * bool(args.peer)
    print("|", " | ".join(heads), "|\n" + "|---" * len(heads) + "|")
    with tempfile.TemporaryDirectory() as folder:
        target = Path(folder) / "target.png"
        render = [BINARY, "render", TARGET_SHADER, "--size", f"{args.size}x{args.size}", "-o", target]
        subprocess.run(render, check=True, stdout=subprocess.DEVNULL)
        for shader in args.shaders:
            try:
                row = figures(shader, target, args.seconds, args.peer)
            except RuntimeError as failure:
                row = [str(failure)]
            print("|", " | ".join([shader.stem, *row]), "|", flush=True)


if __name__ == "__main__":
    main()
