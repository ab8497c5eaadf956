import Foundation

/// What libFuzzer calls. Each file in Parsers/ supplies `fuzz`, which may throw but must not trap, hang or overrun.
@_cdecl("LLVMFuzzerTestOneInput")
public func testOneInput(_ start: UnsafePointer<UInt8>, _ count: Int) -> CInt {
  try? fuzz(Data(bytes: start, count: count))
  return 0
}

/// Ends the run as a finding if a promise of the parser does not hold.
func expect(_ holds: Bool, _ promise: @autoclosure () -> String) {
  guard !holds else { return }
  FileHandle.standardError.write(Data("Broken promise: \(promise())\n".utf8))
  abort()
}

/// Splits an input into its first line, which chooses what to parse, and the rest.
func splitFirstLine(_ input: Data) -> (line: String, rest: Data) {
  let line = input.prefix { $0 != 0x0A }
  return (String(decoding: line, as: UTF8.self), Data(input.dropFirst(line.count + 1)))
}
