"""The training loop on Lightning, in batches of whole frames."""

import logging
import warnings
from pathlib import Path
from typing import Any

import lightning
import numpy as np
import torch
from lightning.pytorch.callbacks import ModelCheckpoint
from torch import Tensor
from torch.utils.data import DataLoader

from risk_tube_ros.support.arrays import Array
from risk_tube_ros.training.examples import Examples
from risk_tube_ros.training.losses import total_loss
from risk_tube_ros.training.network import Batch, Outputs, RiskNetwork

BATCH = 160  # frames
LEARNING_RATE = 4e-3
WEIGHT_DECAY = 0.1


class Batches:
    def __init__(self, examples: Examples) -> None:
        self.examples = examples
        self._starts = examples.frames.counts.cumsum() - examples.frames.counts

    def __call__(self, indices: list[int]) -> Batch:
        frames = self.examples.frames[indices]
        owners = np.arange(len(frames)).repeat(frames.counts)
        shifts = self._starts[indices] - (frames.counts.cumsum() - frames.counts)
        objects = self.examples.objects[np.arange(len(owners)) + shifts[owners]]
        arrays = {**vars(objects), **vars(frames), "frames": owners}
        return {name: _tensor(array) for name, array in arrays.items()}

    def loader(self, size: int, shuffle: bool) -> DataLoader[int]:
        indices = range(len(self.examples.frames))
        return DataLoader(indices, size, shuffle, collate_fn=self)  # type: ignore[arg-type]


def _tensor(array: Array) -> Tensor:
    tensor = torch.from_numpy(array)
    return tensor if array.dtype == np.int64 else tensor.float()


def run_network(network: RiskNetwork, batch: Batch) -> Outputs:
    names = "objects", "ego", "steps", "looks", "clip", "frames"
    return network(*(batch[name] for name in names))


class Training(lightning.LightningModule):
    def __init__(
        self, network: RiskNetwork, rate: float = LEARNING_RATE, alignment: bool = True
    ) -> None:
        super().__init__()
        self.network, self.rate, self.alignment = network, rate, alignment

    def loss(self, batch: Batch) -> Tensor:
        return total_loss(run_network(self.network, batch), batch, self.alignment)

    def training_step(self, batch: Batch) -> Tensor:
        loss = self.loss(batch)
        self.log(
            "loss", loss, on_step=False, on_epoch=True, prog_bar=True, batch_size=1, sync_dist=True
        )
        return loss

    def configure_optimizers(self) -> Any:
        optimizer = torch.optim.AdamW(self.parameters(), self.rate, weight_decay=WEIGHT_DECAY)
        steps = max(int(self.trainer.estimated_stepping_batches), 20)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, self.rate, steps, pct_start=0.15)
        return [optimizer], [{"scheduler": schedule, "interval": "step"}]


def fit(
    training: Training, examples: Examples, checkpoints: Path | None, **options: Any
) -> lightning.Trainer:
    """Train, or go on from the last epoch in `checkpoints`. `options` go to Lightning's Trainer."""
    logging.getLogger("lightning.pytorch").setLevel(logging.WARNING)
    warnings.filterwarnings("ignore", module="lightning")
    torch.set_flush_denormal(True)
    trainer = lightning.Trainer(
        logger=False,
        gradient_clip_val=1.0,  # a brief risk's weight is large
        enable_model_summary=False,
        enable_checkpointing=checkpoints is not None,
        callbacks=[ModelCheckpoint(checkpoints, "{epoch:04}")] if checkpoints else [],
        **options,
    )
    saved = sorted(checkpoints.glob("*.ckpt")) if checkpoints else []
    if saved:
        print(f"Resuming after epoch {int(saved[-1].stem[-4:]) + 1}")
    loader = Batches(examples).loader(BATCH, shuffle=True)
    trainer.fit(training, loader, ckpt_path=saved[-1] if saved else None, weights_only=True)
    return trainer
