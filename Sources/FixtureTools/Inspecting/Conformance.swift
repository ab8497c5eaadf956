import Foundation
import LocalResourcesOpenAPI

/// How a folder's fixtures stand to an API's description.
package struct Conformance: Sendable, Encodable {
  package struct Gap: Sendable, Encodable {
    package let file: String
    let pointer: String?
  }

  /// The operations that have a fixture, and those that have none.
  package private(set) var covered: [String] = []
  package private(set) var uncovered: [String] = []
  /// The files that are for other hosts, or that are neither JSON nor for an operation.
  package private(set) var unchecked: [String] = []
  /// Required fields that a file lacks.
  package private(set) var missing: [Gap] = []

  /// Returns the faults.
  /// - Parameter lockedURLs: By file, for those that were prefetched.
  mutating func check(
    _ entries: [FixtureEntry], lockedURLs: [String: String], against description: APIDescription, secrets: Secrets
  )
    -> [Verification.Problem]
  {
    let urls = entries.map { $0.url ?? Self.url(ofLoose: $0, locked: lockedURLs[$0.relativePath]) }
    let origins = description.origins(
      among: zip(entries, urls).compactMap { entry, url in url.map { (entry.file.method, $0) } })
    let blanked: (String) -> String = { secrets.replacingShapes(in: $0) { _ in Secrets.placeholder } }
    var (problems, found): ([Verification.Problem], Set<String>) = ([], [])
    for (entry, url) in zip(entries, urls) {
      let (file, method, name) = (entry.relativePath, entry.file.method, entry.file.name.text)
      let own = url.flatMap { origins.contains($0.origin) ? $0 : nil }
      let leaves = url == nil ? Set([name, NameText.splitExtension(name).stem]).sorted() : []
      let operations =
        own.map { description.operations(method, at: $0) }
        ?? leaves.flatMap { description.operations(method, endingIn: $0) }
      // One that cannot be read is reported as such.
      guard !entry.file.name.isConversation, let fixture = try? entry.file.load() else { continue }
      if let verdict = Verdict(on: fixture, among: operations, of: description, hasBody: method != "HEAD") {
        found.insert(verdict.operation.name)
        missing += verdict.missing.map { Gap(file: file, pointer: $0.pointer.map(blanked)) }
        problems += verdict.faults.map { Self.problem(blanked($0.message), in: file, at: $0.pointer.map(blanked)) }
      } else if let own, description.isWithinBase(own), Self.claimsOperation(fixture.reply) {
        problems.append(Self.problem(blanked("the description has no operation \(method) \(own.path)."), in: file))
      } else {
        unchecked.append(file)
      }
    }
    let names = description.operations.map(\.name)
    (covered, uncovered) = (names.filter(found.contains), names.filter { !found.contains($0) })
    guard found.isEmpty else { return problems }
    return problems + [
      Self.problem("no fixture is for any operation. Check the description's `servers`.", in: "--openapi")
    ]
  }

  /// Whether the reply says that there is such an operation, as a page, a picture or a 404 does not.
  private static func claimsOperation(_ reply: HTTPReply) -> Bool {
    let isJSON = MediaType.fileExtension(for: reply.headers["Content-Type"]) == "json"
    return reply.status < 300 && (isJSON || reply.status == 201 || reply.status == 204)
  }

  /// Nil for a file that only answers by name.
  private static func url(ofLoose entry: FixtureEntry, locked: String?) -> NormalizedURL? {
    let request = entry.isLong ? (try? entry.file.requestText()) ?? "" : ""
    let stated = TextFile.lines(of: request).prefix(2).compactMap { $0.cut(at: " ").tail }
    return ((locked.map { [$0] } ?? []) + stated).compactMap(NormalizedURL.init(text:)).first
  }

  private static func problem(_ message: String, in file: String, at pointer: String? = nil) -> Verification.Problem {
    let subject = pointer.map { ($0.isEmpty ? "the body" : $0) + " " } ?? ""
    return Verification.Problem(
      kind: .openapi, file: file, message: Wording.printable(subject + message), pointer: pointer)
  }
}
