"""An embedding function for `Toolbox.select`. It needs `pip install fastembed`.

The first import downloads all-MiniLM-L6-v2 (90 MB, English) from Hugging Face.
"""

# mypy: ignore-missing-imports
from fastembed import TextEmbedding
from fastembed.common.model_description import ModelSource, PoolingType

MODEL = "Xenova/all-MiniLM-L6-v2"  # sentence-transformers/all-MiniLM-L6-v2, as ONNX
TextEmbedding.add_custom_model(MODEL, PoolingType.MEAN, True, ModelSource(MODEL), 384)
embed = TextEmbedding(MODEL).embed
