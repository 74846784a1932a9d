"""The catch-up phenomenon on real text: ``python examples/catch_up.py [FILE]``.

Compares Markov chains of orders 0 to 4 on a file's bytes, or on the documentation that comes
with Python, and draws the result in demo.png.
"""

import argparse
from pathlib import Path
from pydoc_data.topics import topics

import switchrs as sw

parser = argparse.ArgumentParser(description="Choose a Markov order for a text.")
parser.add_argument("file", nargs="?", type=Path, help="by default, Python's own documentation")
file = parser.parse_args().file
try:
    text = file.read_bytes() if file else "\n".join(topics.values()).encode()
except OSError as error:
    parser.error(str(error))

models = [sw.models.Markov(order) for order in range(5)]
switch = sw.select(text, models)
bayes = sw.select(text, models, method="bayes")

print(switch)
print(f"bayes chooses {bayes.best}, and codes the data in {bayes.bits:,.2f} bits.")
print(f"Switching saved {bayes.bits - switch.bits:,.2f} bits over Bayes.")
switch.plot().savefig("demo.png", dpi=120)
print("The plot is in demo.png.")
