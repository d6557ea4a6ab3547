int BufferTypeFromString() {
  return 1;
}
