import Foundation
import TestSupport
import Testing

@testable import LocalResources
@testable import LocalResourcesCore

/// Users' folders and locks hold what the released formats made of requests and replies. Never edit the two text files.
///
/// A line of `requests.txt` has format 2's path, format 1's (`=` if it is the same), and a checksum of the key with its
/// redacted body. A line of `replies.txt` has the checksums of ``stored(_:)``.
@Suite struct GoldenTests {
  static let cases = GoldenCases()
  static let rules = GoldenCases.configurations.map {
    MatchingRules(
      ignoreQuery: $0.query, ignoreBodyFields: $0.fields, matchHeaders: $0.headers, redact: $0.redact, keep: $0.keep,
      isExact: true)
  }

  @Test(arguments: [1, 2], rules.indices) func aFileUnderItsReleasedNameAnswers(format: Int, configuration: Int)
    async throws
  {
    let all = zip(Self.cases.requests, try lines(of: "requests.txt", count: Self.cases.requests.count))
    let named = all.filter { $0.0.configuration == configuration }.map { sent, line in
      (request: sent.request, path: format == 2 || line[1] == "=" ? line[0] : line[1])
    }
    let folder = try Scratch()
    for (_, path) in named { try folder.write(Self.cases.withSecrets(path), path) }
    let fixtures = try folder.service(options: FixtureOptions(rules: Self.rules[configuration]))
    for (request, path) in named {
      let answer = try? await fixtures.data(for: request).0.text
      #expect(answer == path, "\(request.httpBody?.prefix(200).text ?? "")")
    }
  }

  @Test func aRequestKeepsItsKeyAndItsName() throws {
    let all = zip(Self.cases.requests, try lines(of: "requests.txt", count: Self.cases.requests.count))
    let rules = Self.rules.map { KeyRules($0) }
    for (sent, line) in all where !sent.isLookAlike {
      let (path, text) = try Self.written(for: sent.request, rules: rules[sent.configuration])
      #expect(path == Self.cases.withSecrets(line[0]))
      #expect(Self.checksum(Data(text.utf8)) == line[2], "\(text)")
    }
  }

  @Test func aReplyIsBlankedToTheBytesThatLocksHold() throws {
    for (reply, line) in zip(Self.cases.replies, try lines(of: "replies.txt", count: Self.cases.replies.count)) {
      #expect(try Self.stored(reply).map(Self.checksum) == line, "\(reply.body.prefix(200).text)")
    }
  }

  private func lines(of name: String, count: Int) throws -> [[String]] {
    let file = URL(fileURLWithPath: #filePath).deletingLastPathComponent().appendingPathComponent(name)
    let lines = try Data(contentsOf: file).text.split(separator: "\n").map { $0.components(separatedBy: "\t") }
    try #require(lines.count == count)
    return lines
  }

  static func checksum(_ data: Data) -> String {
    String(data.reduce(UInt32(2_166_136_261)) { ($0 ^ UInt32($1)) &* 16_777_619 }, radix: 36)
  }

  // Only what follows knows the library's insides.

  static func written(for sent: URLRequest, rules: KeyRules) throws -> (path: String, text: String) {
    var request = try HTTPRequest(sent)
    try request.setBodyAsSessionsDo(request.body)
    let key = try RequestKey(request, rules: rules)
    let path = FixturePath.preferred(for: key.url, name: FixtureName(key: key, contentType: "text/plain"))
    return (path, "\(key)\n" + key.body.summary)
  }

  /// Format 1's body and side file, format 2's, and the body as a recording has it, with stand-ins.
  static func stored(_ reply: GoldenCases.Reply) throws -> [Data] {
    let rules = KeyRules(Self.rules[reply.configuration])
    var headers = HTTPHeaders(reply.headers.map { HTTPHeaders.Field($0.name, $0.value) })
    for index in headers.fields.indices {
      headers.fields[index].isLegacy = reply.headers[index].name == "Content-Disposition"
    }
    let (type, ext) = (headers["Content-Type"], reply.urlExtension)
    let key = try RequestKey(url: url("https://h.test/a" + (ext.map { "." + $0 } ?? "")), rules: rules)
    let folder = try Scratch()
    let name = FixtureName(key: key, contentType: type)
    let sent = StagedReply(
      status: reply.status, headers: headers, body: try NewFile(path: folder.path + "/a"), detail: .all)
    let recorded = SecretLedger().redact(
      headers, body: reply.body, urlExtension: ext, fixture: "a", secrets: rules.secrets)
    let prefetched = PrefetchedReply(headers: headers, body: reply.body, urlExtension: ext)
    let bodies = Formats.storedBodies(for: prefetched, rules: rules)
    let sideFiles = try sent.formerSideFiles(of: prefetched, for: key, named: name, rules: rules)
    return [bodies[1], sideFiles[1], bodies[0], sideFiles[0], recorded.body]
  }
}
