import Foundation
import LocalResourcesCore

/// Finds what the writer would have blanked. A finding says where the secret is, and never what.
enum Leaks {
  private static let fix: String =
    "Replace the value with \(Secrets.placeholder), or add its name to \"keep\" in \(FixturePath.configuration)."

  static func inName(_ entry: FixtureEntry, secrets: Secrets) -> Verification.Problem? {
    let path = entry.relativePath
    let hidden = secrets.replacingShapes(in: path) { _ in Wildcard.secret }
    if hidden != path {
      return Verification.Problem(
        kind: .secret, file: hidden, message: "its name holds a secret where this shows {secret}. Rename it so.")
    }
    let query = entry.file.name.query
    let isSigned = query.contains { secrets.isSignature($0.name) }
    let item = query.first { item in
      item.value != Secrets.placeholder && !Wildcard.occurs(in: item.value ?? "")
        && secrets.isSecret(parameter: item.name, value: item.value, inSignedURL: isSigned)
    }
    return item.map { item in
      let shown = path.pieces(separatedBy: "/").dropLast().map { $0 + "/" }.joined() + entry.file.name.text + "~*"
      return Verification.Problem(kind: .secret, file: shown, message: "its name holds the secret \(item.name). \(fix)")
    }
  }

  /// Throws if the fixture cannot be read.
  static func inFixture(_ entry: FixtureEntry, secrets: Secrets) throws -> Verification.Problem? {
    let loaded = try entry.file.load(urlExtension: entry.url?.fileExtension)
    let reply = loaded.recipe?.sample(Secrets.placeholder) ?? loaded.reply
    let path = entry.relativePath
    if entry.file.sidePath != nil, let field = reply.headers.fields.first(where: { secrets.redact($0) != $0 }) {
      return Verification.Problem(
        kind: .secret, file: path + FixtureName.headersSuffix, message: "\(field.name) holds a secret. \(fix)")
    }
    if entry.file.name.position == 1, let request = try entry.file.requestText(),
      let sighting = secrets.firstSecret(in: Data(request.utf8), contentType: nil, urlExtension: nil)
    {
      return problem(with: sighting, in: path + FixtureName.requestSuffix)
    }
    let type = reply.headers["Content-Type"]
    guard let size = reply.body.length,
      Secrets.isText(
        contentType: type, urlExtension: entry.url?.fileExtension,
        start: try reply.body.slice(0..<min(size, 512)).stored())
    else { return nil }
    let text = try reply.body.stored()
    let sighting = secrets.firstSecret(in: text, contentType: type, urlExtension: entry.url?.fileExtension)
    return sighting.map { problem(with: $0, in: path) }
  }

  private static func problem(with sighting: Secrets.Sighting, in file: String) -> Verification.Problem {
    Verification.Problem(
      kind: .secret, file: file,
      message: "line \(sighting.line) holds a secret, after '\(Wording.printable(sighting.name))'. \(fix)")
  }

  static func inList(_ targets: [ListedURL], hostLines: [HostLine], rules: KeyRules) -> [Verification.Problem] {
    var concealer = Concealer(rules: rules)
    // One that cannot be concealed is a secret all the same.
    let lines =
      targets.filter { (try? concealer.conceal($0))?.secrets.isEmpty != true }.map(\.entry.line)
      + hostLines.filter { (try? concealer.conceal($0))?.secrets.isEmpty != true }.map(\.line)
    return lines.map {
      Verification.Problem(
        kind: .secret, file: FixturePath.list,
        message: "line \($0) holds a secret. Write ${NAME} in its place, and set that variable.")
    }
  }
}
