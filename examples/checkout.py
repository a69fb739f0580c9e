"""A checkout that survives a lost reply, by sending the same request under the same ID.

EARMARK_API_KEY=... python3 examples/checkout.py CART_ID SKU
"""

import json
import os
import random
import sys
import time
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.parse import quote
from urllib.request import Request, urlopen

URL = os.environ.get("EARMARK_URL", "http://127.0.0.1:8080")
ATTEMPTS = 8


def call(method: str, path: str, body: dict[str, Any]) -> Any:
    headers = {"Authorization": f"Bearer {os.environ['EARMARK_API_KEY']}", "Content-Type": "application/json"}
    request = Request(URL + path, json.dumps(body).encode(), headers, method=method)
    for attempt in range(ATTEMPTS):
        pause = random.uniform(0.05, 0.1) * 2**attempt
        try:
            with urlopen(request, timeout=10) as response:
                return json.load(response)
        except HTTPError as answer:
            if answer.code != 429 and answer.code < 500:
                sys.exit(f"refused: {json.load(answer)['code']}")
            pause += float(answer.headers.get("Retry-After", 0))
        except (OSError, HTTPException) as error:
            # The write may have happened. A new ID here could hold the units twice.
            print(f"no reply ({error}), retrying", file=sys.stderr)
        time.sleep(pause)
    sys.exit("the outcome is unknown: run it again with the same cart ID")


def main(cart_id: str, sku: str) -> None:
    # The ID comes from the cart, so it is the same after this program restarts too.
    path = f"/v1/reservations/{quote(cart_id, safe='')}"
    hold = call("PUT", path, {"lines": [{"sku": sku, "quantity": 2}]})
    print(f"reservation {hold['id']} is {hold['state']}")

    # Take the payment here.

    order = call("POST", f"{path}/confirm", {"reference": "payment-1"})
    if order.get("reference_conflict"):
        # Another payment got there first, perhaps from a second tab. Refund this one here.
        print(f"payment-1 is refunded: {order['reference']} has paid already")
    print(f"order {order['id']} is placed")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(sys.argv[1], sys.argv[2])
