// Declared as the NDK's header declares it.
#ifdef __ANDROID_UNAVAILABLE_SYMBOLS_ARE_WEAK__
extern "C" void AHardwareBuffer_acquire() __attribute__((availability(android, introduced = 26)));
#else
extern "C" void AHardwareBuffer_acquire() __attribute__((availability(android, strict, introduced = 26)));
#endif

int BufferTypeFromString();
int WaitForAllFds();

extern "C" const char* TfLiteGpuDelegateV2Create() {
  if (__builtin_available(android 26, *)) AHardwareBuffer_acquire();
  return BufferTypeFromString() == WaitForAllFds() ? "TfLiteGpuDelegate clCreateContext" : nullptr;
}
