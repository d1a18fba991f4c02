#!/bin/sh
# Fuzzes the expression parser under ASan and UBSan. Needs clang with libFuzzer.
# Usage: tests/fuzz/run.sh [SECONDS]. The corpus, and any failing input, stay in build/fuzz.
set -eu
cd "$(dirname "$0")/../.."
folder=build/fuzz
mkdir -p "$folder/corpus"
split -l 1 tests/fuzz/seeds.txt "$folder/corpus/seed-"

# shellcheck disable=SC2046  # pkg-config prints several words
"${CLANG:-clang++}" -std=c++20 -g -O1 -D_GLIBCXX_ASSERTIONS -fsanitize=fuzzer,address,undefined \
  -fno-sanitize-recover=all -Iinclude -Isrc tests/fuzz/parser.cpp src/expr/*.cpp \
  src/base/error.cpp src/base/fingerprint.cpp src/base/spelling.cpp \
  $(pkg-config --cflags --libs fmt libhwy libxxhash) -o "$folder/parser"
"$folder/parser" -max_total_time="${1:-120}" -max_len=512 -len_control=0 -timeout=10 \
  -artifact_prefix="$folder/" "$folder/corpus"
