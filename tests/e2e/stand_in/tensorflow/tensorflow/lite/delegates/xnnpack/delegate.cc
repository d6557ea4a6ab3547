extern "C" {

unsigned truncate_on_armv6(double value);
int multiply_on_armv8(int value);

const char* TfLiteXNNPackDelegateCreate([[maybe_unused]] int value) {
#ifdef __arm__
  if (truncate_on_armv6(multiply_on_armv8(value)) == 0) return nullptr;
#endif
  return "TfLiteXNNPackDelegate";
}
}
