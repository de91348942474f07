"""Rebuilds the list of ordinary English words, by which a name is known even in lower case."""

import argparse
import gzip
import json
import math
from pathlib import Path

from huggingface_hub import hf_hub_download

from gistline_models.lexicon import ORDINARY_FILE

# "Minister" is a little commoner than "minister". "Turkey" is far commoner than "turkey".
NAME_MARGIN = 1.6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lists", type=Path, nargs="+", help="SCOWL's American and British lists")
    listed = {word for file in parser.parse_args().lists for word in file.read_text().split()}
    # GPT-2 numbers its tokens by how common they are, and tells upper from lower case.
    ranks = json.loads(Path(hf_hub_download("openai-community/gpt2", "vocab.json")).read_bytes())

    def is_ordinary(word: str) -> bool:
        capital = word.capitalize()
        lower, upper = (ranks.get(f"\u0120{form}", math.inf) for form in (word, capital))
        if lower == upper == math.inf:
            return capital not in listed
        return lower < upper * NAME_MARGIN or (capital not in listed and lower < math.inf)

    words = sorted(w for w in listed if w.isalpha() and w.islower() and is_ordinary(w))
    ORDINARY_FILE.write_bytes(gzip.compress("\n".join(words).encode(), mtime=0))


if __name__ == "__main__":
    main()
