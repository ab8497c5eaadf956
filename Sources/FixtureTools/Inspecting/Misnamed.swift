import Foundation
import LocalResourcesCore

/// Files whose names are nearly right, and that would otherwise be passed over in silence.
enum Misnamed {
  static func files(in entries: [FixtureEntry]) -> [Verification.Problem] {
    entries.filter { strpbrk($0.file.path, "~:") != nil }.compactMap { entry in
      let parts: [String] = entry.relativePath.pieces(separatedBy: "/")
      let mended: [String] =
        parts.dropLast().map { Misnaming.wildcard(for: $0) ?? $0 } + parts.suffix(1).map { Misnaming.mended($0) ?? $0 }
      guard mended != parts else { return nil }
      let message = "its name is not read as meant. Rename it \(Wording.printable(mended.joined(separator: "/")))."
      return Verification.Problem(kind: .misnamed, file: entry.relativePath, message: message)
    }
  }

  /// The `.headers` files that belong to no fixture.
  static func sideFiles(among entries: [FixtureEntry], in root: FixtureRoot) throws -> [Verification.Problem] {
    let used = Set(entries.compactMap(\.file.sidePath))
    return try Set(used.lazy.map(\.parentPath)).flatMap { folder in
      try FileManager.default.contentsOfDirectory(atPath: folder).compactMap { name in
        let path: String = folder + "/" + name
        guard !used.contains(path), name.lowercased().hasSuffix(FixtureName.headersSuffix), !name.hasPrefix(".") else {
          return nil
        }
        let stem: String = NameText.splitExtension(String(path.dropLast(FixtureName.headersSuffix.count))).stem
        let likely: String? = used.filter { $0.hasPrefix(stem) }.min().map(\.lastComponent)
        let message: String =
          "no fixture has that name. "
          + (likely.map { "Rename it \(Wording.printable($0))." } ?? "Add the body, even an empty one, or delete it.")
        return Verification.Problem(kind: .misnamed, file: root.relativePath(of: path), message: message)
      }
    }
  }
}
