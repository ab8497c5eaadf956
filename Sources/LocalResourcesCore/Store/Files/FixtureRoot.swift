import Foundation

/// One folder that fixtures are looked up in.
package struct FixtureRoot: Sendable, Hashable {
  package let path: String
  /// For a resource bundle, whose folders belong to other things.
  package let isTopLevelOnly: Bool

  package init(path: String, isTopLevelOnly: Bool = false) {
    self.path = URL(fileURLWithPath: path, isDirectory: true).absoluteURL.standardized.path
    self.isTopLevelOnly = isTopLevelOnly
  }

  package var exists: Bool { FileStamp(path: path)?.isFolder == true }

  /// Whether its configuration states the format that is written today.
  package var isInCurrentFormat: Bool { (try? ConfigurationFile.marked(in: path) == nil) ?? true }

  func scenario(_ name: String) -> FixtureRoot { FixtureRoot(path: "\(path)/\(FixturePath.scenarios)/\(name)") }

  func test(_ folder: String) -> FixtureRoot { FixtureRoot(path: "\(path)/\(FixturePath.tests)/\(folder)") }

  package func relativePath(of file: String) -> String {
    String(decoding: file.utf8.dropFirst(path.utf8.count + 1), as: UTF8.self)
  }

  /// The next build would overwrite anything recorded here.
  package var isBuildProduct: Bool {
    let isInApp = Bundle.main.bundlePath.hasSuffix(".app") && path.hasPrefix(Bundle.main.bundlePath)
    let marks = ["/.build/", "/DerivedData/", "/bazel-out/", ".xctest/", ".resources/", ".bundle/"]
    return isInApp || marks.contains(where: (path + "/").holds)
  }
}

/// Walks folders. Links are followed, but no folder is entered twice, so a loop ends.
enum FixtureTree {
  static let depthLimit: Int = 128

  /// Every folder at or below `top`, with the segments that lead to it.
  /// - Parameter enters: Decides for the folders directly in `top`.
  static func walk(_ top: Listing, enters: (String) -> Bool) throws -> [(listing: Listing, segments: [String])] {
    var found: [(listing: Listing, segments: [String])] = [(top, [])]
    var seen = Set(FileStamp(path: top.path).map { [[$0.device, $0.inode]] } ?? [])
    var next = 0
    while next < found.count {
      let (parent, segments) = found[next]
      next += 1
      for name in parent.folders where !segments.isEmpty || enters(name) {
        let path = parent.path + "/" + name
        guard segments.count < depthLimit else {
          throw FixtureError("\(Wording.printable(path)) is more than \(depthLimit) folders deep. Move it up.")
        }
        guard let stamp = FileStamp(path: path), seen.insert([stamp.device, stamp.inode]).inserted,
          let listing = try ListingCache.shared.listing(at: path)
        else { continue }
        found.append((listing, segments + [FixturePath.segment(ofFolder: name)]))
      }
    }
    return found
  }

  static func holdsLooseFiles(topLevelFolder name: String) -> Bool {
    Origin(folderName: name) == nil
      && !([FixturePath.scenarios, FixturePath.tests, FixturePath.long] + FixturePath.schemeFolders).contains(name)
  }
}

/// A fixture, and what it answers as far as its path tells.
package struct FixtureEntry: Sendable {
  package let file: FixtureFile
  let root: FixtureRoot
  /// Nil for a loose file.
  package let origin: Origin?
  /// Nil for a loose file, and for a `~long` one, whose name holds only a digest.
  package let url: NormalizedURL?
  package let isLong: Bool
  package var scenario: String?
  /// The folder in `~tests` that it is in.
  package var test: String?

  package var relativePath: String { root.relativePath(of: file.path) }
}

extension FixtureRoot {
  /// Every fixture in the root, its scenarios and its tests' folders, sorted by path.
  package func entries() throws -> [FixtureEntry] {
    var entries = try entries(below: path)
    for name in folders(in: FixturePath.scenarios) {
      entries += try self.entries(below: scenario(name).path, scenario: name)
    }
    for name in folders(in: FixturePath.tests) { entries += try self.entries(below: test(name).path, test: name) }
    // An entry is large, and sorting would copy it many times.
    let paths = entries.map(\.file.path)
    return entries.indices.sorted { strcmp(paths[$0], paths[$1]) < 0 }.map { entries[$0] }
  }

  /// The names in `scenarios` or in `~tests`.
  func folders(in parent: String) -> [String] {
    isTopLevelOnly ? [] : (try? ListingCache.shared.listing(at: path + "/" + parent)?.folders) ?? []
  }

  private func entries(below folder: String, scenario: String? = nil, test: String? = nil) throws -> [FixtureEntry] {
    guard let top = try ListingCache.shared.listing(at: folder) else { return [] }
    var entries: [FixtureEntry] = []
    let loose = try FixtureTree.walk(top) {
      !isTopLevelOnly && ($0 == FixturePath.long || FixtureTree.holdsLooseFiles(topLevelFolder: $0))
    }
    for (listing, _) in loose {
      let isLong = listing.path == top.path + "/" + FixturePath.long
      entries += listing.files.filter { !FixturePath.isControlFile($0.name.text) || $0.name.method != nil }
        .map {
          FixtureEntry(file: $0, root: self, origin: nil, url: nil, isLong: isLong, scenario: scenario, test: test)
        }
    }
    for (origin, paths) in isTopLevelOnly ? [:] : try top.hostPaths(cache: .shared) {
      for host in try paths.compactMap(ListingCache.shared.listing(at:)) {
        for (listing, segments) in try FixtureTree.walk(host, enters: { _ in true }) {
          let isLong = listing.path == host.path + "/" + FixturePath.long
          entries += listing.files.map { file in
            let url = NormalizedURL(origin: origin, folders: segments, leaf: file.name.text, query: file.name.query)
            return FixtureEntry(
              file: file, root: self, origin: origin, url: isLong ? nil : url, isLong: isLong, scenario: scenario,
              test: test)
          }
        }
      }
    }
    return entries
  }
}
