int multiply_on_armv8(int value) {
  return value * value;
}
