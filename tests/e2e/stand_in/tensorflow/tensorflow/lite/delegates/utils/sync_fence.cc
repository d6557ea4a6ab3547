int WaitForAllFds() {
  return 1;
}
