digest() {
  if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi
}
