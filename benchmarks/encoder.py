"""A frozen sentence encoder in PyTorch, with the limits and the pooling that sentence-transformers gives it."""

import numpy as np

MINILM, E5 = "sentence-transformers/all-MiniLM-L6-v2", "intfloat/e5-small-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_MAX_PIECES = {MINILM: 256, E5: 512, MULTILINGUAL: 128}
_BATCH = 32


class Encoder:
    """Its batches are sorted by their number of pieces, so that there is next to no padding."""

    def __init__(self, name: str, layers: int | None = None) -> None:
        from transformers import AutoModel, AutoTokenizer

        self.name, self.tokenizer = name, AutoTokenizer.from_pretrained(name)
        self.network = AutoModel.from_pretrained(name, use_kernels=False).eval()  # fetch no code from the hub
        self.network.encoder.layer = self.network.encoder.layer[:layers]

    def __call__(self, texts: list[str]) -> np.ndarray:
        """Return each text's mean state."""
        import torch

        texts = [f"query: {text}" for text in texts] if self.name == E5 else list(texts)
        pieces = self.tokenizer(texts, truncation=True, max_length=_MAX_PIECES[self.name])["input_ids"]
        order = np.argsort([len(each) for each in pieces])
        vectors = np.zeros((len(texts), self.network.config.hidden_size), np.float32)
        for start in range(0, len(texts), _BATCH):
            rows = order[start : start + _BATCH]
            batch = self.tokenizer.pad({"input_ids": [pieces[row] for row in rows]}, return_tensors="pt")
            valid = batch["attention_mask"][..., None]
            with torch.inference_mode():
                states = self.network(**batch).last_hidden_state * valid
                vectors[rows] = (states.sum(dim=1) / valid.sum(dim=1)).numpy()
        return vectors
