unsigned truncate_on_armv6(double value) {
  unsigned result;
  __asm__("vcvt.u32.f64 %0, %P1" : "=t"(result) : "w"(value));
  return result;
}
