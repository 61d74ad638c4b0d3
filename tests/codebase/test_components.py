"""The script blocks of Vue and Svelte files are code, at their own lines."""

import pytest

from vcsdd.codebase.mutants import mutants_of
from vcsdd.codebase.syntax import parse

VUE = """<template>
  <!-- <script>function remark() {}</script> -->
  <template v-if="total < 3 && open">é 🛒 {{ fee(total) }}</template>
  <p></p><p></p><script>function embedded() {}</script>
</template>
<script lang="ts">const limit = 100</script>
<script setup lang="ts" generic="T extends Array<number>">
(limit as number).toFixed()
function fee(total: number) {
  return total >= limit ? 0 : 5
}
</script>
<style>p { margin: 4px }</style>
"""
SVELTE = """<svelte:head><script src="a.js" /><script>function embedded() {}</script></svelte:head>
<button onclick={() => fee(total)}>é 🛒 {#if total < 3}few{/if}</button>
<script type="application/ld+json">{"a": 1}</script>
<script module>
  const limit = 100;
</script>
<script>
  let { total } = $props();
  function fee(total) {
    return total >= limit ? 0 : 5;
  }
</script>
"""
COMPONENTS = pytest.mark.parametrize(
    ("path", "text"), [("Fee.vue", VUE), ("Fee.svelte", SVELTE)], ids=["vue", "svelte"]
)


@COMPONENTS
def test_only_the_script_blocks_are_parsed_and_mutated(path, text):
    source = parse(path, text, is_test_file=False)
    mutants = mutants_of(path, text.replace("\n", "\r\n")).mutants

    assert not source.has_errors
    assert [(function.name, function.line) for function in source.functions] == [("fee", 9)]
    assert text.replace(">= limit", "> limit").replace("\n", "\r\n") in [mutant.text for mutant in mutants]
    assert all("4px" not in mutant.original and "<" not in mutant.original for mutant in mutants)


@COMPONENTS
def test_an_edit_to_the_markup_changes_the_file_but_no_function_and_layout_changes_nothing(path, text):
    old, edited, formatted = (
        parse(path, version, is_test_file=False)
        for version in (
            text,
            text.replace("< 3", "< 4"),
            text.replace("  ", "\n\t").replace(": 5\n", ": 5;\n"),
        )
    )

    assert edited.digest() != old.digest() == formatted.digest()
    assert edited.digest(edited.functions[0]) == old.digest(old.functions[0])
