"""One warm server for all of the tests' workflows, in place of one for each run.

No part of namesake stays imported here, so each job runs the code of its own checkout.
"""

import pkgutil
import runpy
import sys

LIBRARIES = """
    accelerate huggingface_hub:snapshot_download jinja2 matplotlib.backends.backend_agg
    matplotlib.backends.backend_pdf matplotlib.figure pandas pyarrow.parquet pydantic:validate_call
    requests scipy.stats sklearn.decomposition spacy statsmodels.regression.linear_model
    statsmodels.stats.multitest transformers:AutoModel transformers:AutoTokenizer
    transformers:BertModel transformers:GPT2Model
"""


if __name__ == "__main__":
    for library in LIBRARIES.split():
        pkgutil.resolve_name(library)
    serve = runpy.run_path(sys.argv[1])["serve"]
    serve(int(sys.argv[2]), lambda words: None, lambda: runpy.run_path(sys.argv[0])["main"]())
