#if canImport(Testing)
  import Testing
#endif
#if canImport(XCTest)
  import XCTest
#endif

extension FixtureService {
  /// Fails the test, in Swift Testing or XCTest, unless exactly `count` requests match, and have at least these headers and these values in their
  /// JSON bodies. The failure shows how the others differ.
  public func expect(
    _ pattern: any RequestPatternConvertible, headers: [String: String] = [:], json: [String: Any?]? = nil,
    count: Int = 1,
    fileID: String = #fileID, file: StaticString = #filePath, line: UInt = #line
  ) {
    let pattern = pattern.requestPattern
    var lines: [String] = []
    var found = 0
    do {
      let wanted = ExpectedContent(headers: HTTPHeaders(headers), json: try json.map(JSONTree.init(encoding:)))
      for entry in requests(pattern) {
        let differences = wanted.differences(in: entry)
        if differences.isEmpty { found += 1 } else { lines += ["\(entry)"] + differences.map { "  " + $0 } }
      }
    } catch {
      return fail("The expected JSON cannot be encoded: \(error)", fileID: fileID, file: file, line: line)
    }
    guard found != count || droppedJournalEntries > 0 else { return }
    let content = headers.isEmpty && json == nil ? "" : " with that content"
    let problem = "Expected \(Wording.counted(count, "request")) for \(pattern)\(content), and found \(found)."
    fail(([problem] + lines.prefix(50)).joined(separator: "\n"), fileID: fileID, file: file, line: line)
  }

  /// Fails the test unless requests that match were made in this order. Others may come between them.
  public func expect(
    inOrder patterns: [any RequestPatternConvertible], fileID: String = #fileID, file: StaticString = #filePath,
    line: UInt = #line
  ) {
    let patterns = patterns.map(\.requestPattern)
    var waiting = patterns[...]
    for entry in journal where waiting.first.map(entry.matches) == true { waiting.removeFirst() }
    guard let missing = waiting.first else { return }
    let after = waiting.startIndex > 0 ? " after \(patterns[waiting.startIndex - 1])" : ""
    fail("Expected a request for \(missing)\(after), and found none.", fileID: fileID, file: file, line: line)
  }

  private func fail(_ problem: String, fileID: String, file: StaticString, line: UInt) {
    let entries = journal
    let dropped = droppedJournalEntries
    let shown = entries.suffix(50)
    var lines = [problem]
    if dropped > 0 {
      lines.append(
        "The journal is full and has let \(dropped) go, so it cannot tell. Call reset() before the part to check.")
    }
    lines.append(
      entries.isEmpty
        ? "No request was made." : shown.count < entries.count ? "The last \(shown.count) requests:" : "The requests:")
    let message = (lines + shown.map { "  \($0)" }).joined(separator: "\n")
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
