import FixtureTools
import Foundation
import LocalResources
import TestSupport

/// One entry of a capture. `content` and `more` are members of its content and its response, as JSON.
func entry(
  _ url: String, _ text: String? = "ok", method: String = "GET", status: Int = 200, type: String = "text/plain",
  headers: KeyValuePairs<String, String> = [:], content: String = "", more: String = "", request: String = "",
  started: String = ""
) -> String {
  let quoted = JSONScanner.quoted
  let joined: ([String]) -> String = { $0.filter { !$0.isEmpty }.joined(separator: ", ") }
  let fields = joined(headers.map { "{\"name\": \(quoted($0)), \"value\": \(quoted($1))}" })
  let body = joined(["\"mimeType\": \(quoted(type))", text.map { "\"text\": " + quoted($0) } ?? "", content])
  return """
    {"startedDateTime": "\(started)", "request": {\(joined(["\"method\": \"\(method)\", \"url\": \(quoted(url))", request]))},
     "response": {\(joined(["\"status\": \(status), \"headers\": [\(fields)], \"content\": {\(body)}", more]))}}
    """
}

func capture(_ entries: [String]) -> String {
  "{\"log\": {\"version\": \"1.2\", \"entries\": [\n\(entries.joined(separator: ",\n"))\n]}}"
}

extension Scratch {
  @discardableResult
  func importing(_ entries: String..., beside: Scratch? = nil, replaces: Bool = false) throws -> [ImportedEntry] {
    var job = try HARImport(into: FixtureRoot(path: path))
    job.replaces = replaces
    return try job.run(HARFile(Data(capture(entries).utf8), name: "a.har", folder: beside?.path)).rows
  }

  /// The files, less `.gitattributes` and the side files that hold nothing but a digest.
  var fixtures: [String] {
    files.filter { name in
      let lines = FixtureName.isSideFile(name) ? TextFile.lines(of: (try? text(name)) ?? "") : [name]
      return !name.hasPrefix(".") && lines.contains { !$0.isEmpty && !$0.hasPrefix("Fixture-Digest: ") }
    }
  }
}

extension FixtureService {
  /// One hop, so that a redirect is seen as it was stored.
  func hop(_ request: HTTPRequest) async throws -> (status: Int, headers: HTTPHeaders, body: Data) {
    let reply = try await ServerGateway(self).answer(request, in: nil, mayFetch: true).reply()
    return (reply.status, reply.headers, try await reply.body.collect())
  }
}
