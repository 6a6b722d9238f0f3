"""Runs in the payload, once a rank. PyTorch is imported late, since that is one of the tests."""

import json
import os
import random
import sys
import time
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace

# A picture of CIFAR's size.
FILE_BYTES = 3 * 32 * 32
_BATCH = 64
# The work to time. It gives a number that it computed, and so waits for a GPU to finish.
Work = Callable[[], float]


def _read(paths: list[Path]) -> object:
    import torch

    content = bytearray(b"".join(path.read_bytes() for path in paths))
    return torch.frombuffer(content, dtype=torch.uint8).view(-1, FILE_BYTES)


def loader(given: SimpleNamespace, device: str) -> Work:
    import torch

    source = random.Random(0)
    paths = [Path(f"class-{number % 100}", str(number)) for number in range(given.files)]
    for path in paths:
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(source.randbytes(FILE_BYTES))
    batches = torch.utils.data.DataLoader(
        paths,
        _BATCH,
        shuffle=True,
        num_workers=given.threads,
        collate_fn=_read,
        pin_memory=bool(given.gpus),
        multiprocessing_context="fork",
    )
    epochs = range(given.epochs)
    return lambda: float(sum(batch.to(device)[:, 0].sum() for _ in epochs for batch in batches))


def train(given: SimpleNamespace, device: str) -> Work:
    import torch

    layers = [torch.nn.TransformerEncoderLayer(256, 4, 1024, 0, batch_first=True) for _ in range(2)]
    model = torch.nn.Sequential(*layers).to(device)
    if given.ranks > 1:
        model = torch.nn.parallel.DistributedDataParallel(model)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    inputs, targets = torch.randn(2, 8, 64, 256).to(device)

    def steps(count: int) -> float:
        for _ in range(count):
            optimizer.zero_grad()
            loss = torch.nn.functional.mse_loss(model(inputs), targets)
            loss.backward()
            optimizer.step()
        return float(loss.item())

    # The first step imports and allocates what the others use.
    steps(1)
    return lambda: steps(given.steps)


def allreduce(given: SimpleNamespace, device: str) -> Work:
    import torch

    values = torch.full([given.size // 4], float(given.rank), device=device)

    def steps(count: int) -> float:
        for _ in range(count):
            torch.distributed.all_reduce(values)
            values.div_(given.ranks)
        return float(values[-1])

    if abs(steps(1) - (given.ranks - 1) / 2) > 0.01:
        sys.exit("all-reduce gave a wrong sum")
    return lambda: steps(given.steps)


def main() -> None:
    given = SimpleNamespace(**json.loads(sys.argv[1]), rank=int(os.environ.get("TARE_RANK", 0)))
    start = time.perf_counter()
    import torch

    seconds, device, group = time.perf_counter() - start, "cpu", torch.distributed
    if given.gpus:
        if not torch.cuda.is_available():
            sys.exit("the case has `gpus`, but this PyTorch finds none")
        device = f"cuda:{given.rank % given.ranks_per_node % given.gpus}"
        torch.cuda.set_device(device)
    if given.ranks > 1:
        store = group.FileStore(str(Path(__file__).with_name("store")), given.ranks)
        backend = "nccl" if given.gpus else "gloo"
        group.init_process_group(backend, store=store, rank=given.rank, world_size=given.ranks)
    torch.manual_seed(0)
    if given.test == "import":
        answer = float(torch.ones(2, device=device).sum())
    else:
        work = {"loader": loader, "train": train, "allreduce": allreduce}[given.test](given, device)
        if given.ranks > 1:
            group.barrier()
        start = time.perf_counter()
        answer = work()
        seconds = time.perf_counter() - start
    slowest = torch.tensor([seconds], dtype=torch.float64, device=device)
    if given.ranks > 1:
        group.all_reduce(slowest, group.ReduceOp.MAX)
    if given.rank == 0:
        print(f"PyTorch {torch.__version__} took {float(slowest):.9f} s for {answer:.9e}.")
    if given.ranks > 1:
        group.destroy_process_group()


if __name__ == "__main__":
    main()
