#!/bin/sh
# Stands in for `claude` on the how-to pages. It does the work of docs/how-to/fix-a-bug.md, as each order asks.
order=$(cat)
case "$*" in
  *"--output-format json"*)
    echo '{"overallVerdict": "PASS", "findings": []}'
    exit
    ;;
esac
case "$(printf '%s\n' "$order" | head -n 1)" in
  *"phase 2a "*)
    printf '\n\ndef test_label_of_one_item():\n    assert label(["tea"]) == "1 item"\n' >> tests/test_cart.py
    ;;
  *"phase 2b "*)
    fixed=$(sed 's/return f"/return "1 item" if len(items) == 1 else f"/' cart.py)
    printf '%s\n' "$fixed" > cart.py
    ;;
  *)
    echo "The stand-in has no answer to this order: $order" >&2
    exit 1
    ;;
esac
vcsdd advance
