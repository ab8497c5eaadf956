import Foundation

/// The loose files of one root, by stem. It is shared by every service, and rebuilt when one of its folders changes.
final class LooseIndex: Sendable {
  struct Entry {
    let file: FixtureFile
    /// The folders above the file, in canonical text.
    let segments: [String]
  }

  private static let indexes: Synchronized<[FixtureRoot: LooseIndex]> = .init([:])
  private static let capacity: Int = 1024
  /// Up to this many folders are checked on every request. More are checked when the caller asks, or after a pause.
  private static let checkedAlways: Int = 16
  private static let pause: UInt64 = 100_000_000

  private let listings: [Listing]
  private let byStem: [String: [Entry]]
  private let checked: Synchronized<UInt64> = .init(DispatchTime.now().uptimeNanoseconds)

  /// - Parameter moment: An uptime in nanoseconds. Changes made before it are certain to be seen.
  static func of(_ root: FixtureRoot, top: Listing, checkedAfter moment: UInt64) throws -> LooseIndex {
    if let known = indexes.withLock({ $0[root] }), try known.isCurrent(top: top, checkedAfter: moment) { return known }
    let index = try LooseIndex(root, top: top)
    indexes.withLock { indexes in
      if indexes.count >= capacity { indexes.removeAll() }
      indexes[root] = index
    }
    return index
  }

  private init(_ root: FixtureRoot, top: Listing) throws {
    let folders: [(listing: Listing, segments: [String])] = try FixtureTree.walk(top) {
      !root.isTopLevelOnly && FixtureTree.holdsLooseFiles(topLevelFolder: $0)
    }
    var byStem: [String: [Entry]] = [:]
    for (listing, segments) in folders {
      for file in listing.files where file.name.method != nil || !FixturePath.isControlFile(file.name.text) {
        byStem[NameText.splitExtension(NameText.canonical(file.name.text)).stem, default: []].append(
          Entry(file: file, segments: segments))
      }
    }
    self.listings = folders.map(\.listing)
    self.byStem = byStem
  }

  func entries(withStem stem: String, where isWanted: (Entry) -> Bool = { _ in true }) -> [Entry] {
    guard let all = byStem[stem] else { return [] }
    // Most stems have one file, and `filter` is slow in unoptimised builds.
    return all.count > 1 ? all.filter(isWanted) : isWanted(all[0]) ? all : []
  }

  var stems: some Sequence<String> { byStem.keys }

  var isCheckedAlways: Bool { listings.count <= Self.checkedAlways }

  private func isCurrent(top: Listing, checkedAfter moment: UInt64) throws -> Bool {
    guard listings[0] === top else { return false }
    let now: UInt64 = isCheckedAlways ? 0 : DispatchTime.now().uptimeNanoseconds
    if !isCheckedAlways && checked.withLock({ $0 > moment && now &- $0 < Self.pause }) { return true }
    var index = 1
    while index < listings.count {
      guard try ListingCache.shared.listing(at: listings[index].path) === listings[index] else { return false }
      index += 1
    }
    if !isCheckedAlways { checked.withLock { $0 = now } }
    return true
  }
}
