import Foundation
import LocalResources
import TestSupport
import Testing

/// Captures from real tools, against a table that gives each entry's verdict and the hash of its body.
@Suite(.enabled(if: Project.publicData != nil))
struct PublicCaptureTests {
  private struct Row: Decodable {
    let outcome: String
    let skip: String?
  }

  private static let folder = Project.publicData?.appendingPathComponent("har").path ?? ""
  private static let captures = ((try? FileManager.default.contentsOfDirectory(atPath: folder)) ?? [])
    .filter { $0.hasSuffix(".har") }.sorted()

  @Test(arguments: captures) func itImportsAndReplaysAsExpected(name: String) async throws {
    let table = TextFile.lines(of: try TextFile.read(Self.folder + "/EXPECTED.tsv", limit: 1 << 20) ?? "")
      .map { $0.pieces(separatedBy: "\t") }
    let expected = table.filter { $0[0] == name }.map { Dictionary(uniqueKeysWithValues: zip(table[0], $0)) }
    let (scratch, path) = (try Scratch(), Self.folder + "/" + name)
    let end = try await Subprocess.run([Project.product("fixture-fetch"), "import", path, "-d", scratch.path, "--json"])
    let rows = try JSONDecoder().decode([Row].self, from: Data(end.out.utf8))
    try #require(end.status == 0 && rows.count == expected.count && !rows.isEmpty)

    let service = try scratch.service()
    for (index, (request, want)) in zip(try requests(in: path), expected).enumerated() {
      let hasReal = expected.contains { $0["url"] == want["url"] && $0["status"] == "200" && $0["verdict"] == "replay" }
      let isCached = want["verdict"] == "not-modified" && want["length"]?.wholeNumber ?? 0 > 0 && !hasReal
      guard want["verdict"] == "replay" || isCached else {
        #expect(rows[index].outcome == "skipped", "entry \(index)")
        #expect(rows[index].skip == want["verdict"], "entry \(index)")
        if !hasReal { await #expect(throws: URLError.self) { try await service.hop(request) } }
        continue
      }
      let reply = try await service.hop(request)
      #expect(String(reply.status) == (isCached ? "200" : want["status"]), "entry \(index)")
      #expect(
        try await sha256(reply.body) == want["sha256"] || (want["sha256"] == "-" && reply.body.isEmpty),
        "entry \(index)")
    }
  }

  /// Read with Foundation's parser, so that the importer is not its own witness.
  private func requests(in path: String) throws -> [HTTPRequest] {
    typealias Object = [String: Any]
    let text = try TextFile.read(path, limit: 1 << 24) ?? ""
    let log = (try JSONSerialization.jsonObject(with: Data(text.utf8)) as? Object)?["log"] as? Object
    return (log?["entries"] as? [Object] ?? []).compactMap { $0["request"] as? Object }.map { request in
      let post = request["postData"] as? Object
      var form = URLComponents()
      form.queryItems = (post?["params"] as? [[String: String]])?.map {
        URLQueryItem(name: $0["name"] ?? "", value: $0["value"])
      }
      return HTTPRequest(
        method: request["method"] as? String ?? "", url: url(request["url"] as? String ?? ""),
        headers: ["Content-Type": post?["mimeType"] as? String ?? ""],
        body: Data((post?["text"] as? String ?? form.percentEncodedQuery ?? "").utf8))
    }
  }

  private func sha256(_ data: Data) async throws -> String {
    let scratch = try Scratch()
    try scratch.write("body", data)
    let end = try await Subprocess.run(["openssl", "dgst", "-sha256", "-r", scratch.path + "/body"])
    return end.out.cut(at: " ").head
  }
}
