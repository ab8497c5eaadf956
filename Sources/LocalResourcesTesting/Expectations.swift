#if canImport(Testing)
  import Testing
#endif
#if canImport(XCTest)
  import XCTest
#endif

extension FixtureService {
  /// Fails the test, in Swift Testing or XCTest, unless exactly `count` requests match. The failure lists what was sent.
  public func expect(
    _ pattern: RequestPattern, count: Int = 1, fileID: String = #fileID, file: StaticString = #filePath,
    line: UInt = #line
  ) {
    let found: Int = requests(pattern).count
    guard found != count || droppedJournalEntries > 0 else { return }
    fail(
      "Expected \(count) \(count == 1 ? "request" : "requests") for \(pattern), and found \(found).", fileID: fileID,
      file: file, line: line)
  }

  /// Fails the test unless requests that match were made in this order. Others may come between them.
  public func expect(
    inOrder patterns: [RequestPattern], fileID: String = #fileID, file: StaticString = #filePath, line: UInt = #line
  ) {
    var waiting: ArraySlice<RequestPattern> = patterns[...]
    for entry in journal where waiting.first.map(entry.matches) == true { waiting.removeFirst() }
    guard let missing = waiting.first else { return }
    let after: String = waiting.startIndex > 0 ? " after \(patterns[waiting.startIndex - 1])" : ""
    fail("Expected a request for \(missing)\(after), and found none.", fileID: fileID, file: file, line: line)
  }

  private func fail(_ problem: String, fileID: String, file: StaticString, line: UInt) {
    let entries: [JournalEntry] = journal
    let dropped: Int = droppedJournalEntries
    let shown: ArraySlice<JournalEntry> = entries.suffix(50)
    var lines: [String] = [problem]
    if dropped > 0 {
      lines.append(
        "The journal is full and has let \(dropped) go, so it cannot tell. Call reset() before the part to check.")
    }
    lines.append(
      entries.isEmpty
        ? "No request was made." : shown.count < entries.count ? "The last \(shown.count) requests:" : "The requests:")
    let message: String = (lines + shown.map { "  \($0)" }).joined(separator: "\n")
    #if canImport(Testing)
      if Test.current != nil {
        let location = SourceLocation(fileID: fileID, filePath: "\(file)", line: Int(line), column: 1)
        Issue.record(Comment(rawValue: message), sourceLocation: location)
        return
      }
    #endif
    #if canImport(XCTest)
      XCTFail(message, file: file, line: line)
    #endif
  }
}
