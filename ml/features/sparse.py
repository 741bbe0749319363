"""Sparse matrices that multiply tensors on any device."""

import numpy as np
import torch
from scipy.sparse import csr_array


class Matrix:
    """Multiplies through `embedding_bag`, which sums each row apart: no row's result depends on its batch."""

    def __init__(self, matrix: csr_array, device: torch.device | str = "cpu") -> None:
        self.columns = torch.as_tensor(matrix.indices.astype(np.int32, copy=False), device=device)
        self.offsets = torch.as_tensor(matrix.indptr.astype(np.int32, copy=False), device=device)
        self.values = torch.as_tensor(matrix.data, dtype=torch.float32, device=device)

    def __matmul__(self, dense: torch.Tensor) -> torch.Tensor:
        return torch.nn.functional.embedding_bag(
            self.columns, dense, self.offsets, mode="sum", per_sample_weights=self.values, include_last_offset=True
        )
