enum ExitStatus: Int32 {
  case success = 0
  /// Also a difference that was looked for and found.
  case failure = 1
  case usage = 64
  case interrupted = 130
}
