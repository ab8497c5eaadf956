import Foundation
import LocalResources

/// What the index shows of one fixture.
struct FixtureRow {
  private static let pathCharacters: CharacterSet = .alphanumerics.union(.init(charactersIn: "/-._~"))

  private static let segmentExtensions: Set<String> = ["ts", "m4s", "cmfv", "cmfa"]

  let group: String
  let title: String
  /// The path in its folder.
  let file: String
  let method: String?
  let ext: String?
  /// Nil where following a link would not lead to this file.
  let link: String?
  let thumbnail: String?
  /// How many segments of a stream it stands for.
  private(set) var segments: Int = 1
  private let fixture: FixtureFile

  /// - Parameter isInForce: False in a scenario that was not named.
  init(_ entry: FixtureEntry, isInForce: Bool, imagePrefix: String, addresses: AddressBook) {
    let name = entry.file.name
    file = entry.relativePath
    fixture = entry.file
    ext = name.ext
    method = name.method == "GET" ? nil : name.method
    group =
      (entry.scenario.map { "Scenario \($0): " } ?? entry.test.map { "Test \($0): " } ?? "")
      + (entry.origin?.description ?? "Loose files")
    let query = name.query.isEmpty ? "" : "?" + name.query.map(\.description).joined(separator: "&")
    let escapedFile = file.addingPercentEncoding(withAllowedCharacters: Self.pathCharacters) ?? ""
    let place = entry.url.map { addresses.localPath($0.path + query, of: $0.origin) }
    let isLoose = entry.origin == nil && !entry.isLong
    // A wildcard stands for no one URL.
    link =
      isInForce && method == nil && !Wildcard.occurs(in: file)
      ? place ?? (isLoose ? "/localhost/" + name.text + query : nil) : nil
    title =
      entry.url.map { NameText.decoded($0.path + query) + (name.position > 1 ? " (reply \(name.position))" : "") }
      ?? file
    thumbnail = MediaType.kind(ofExtension: ext) == .image ? imagePrefix + escapedFile : nil
  }

  /// The rows with one in place of each folder's segments, of which a stream has hundreds.
  static func foldingSegments(_ rows: [FixtureRow]) -> [FixtureRow] {
    var result: [FixtureRow] = []
    var places: [String: Int] = [:]
    for row in rows {
      let stream = row.ext.flatMap {
        segmentExtensions.contains($0) ? row.file.parentPath + "/" + $0 : nil
      }
      if let place = stream.flatMap({ places[$0] }) {
        result[place].segments += 1
      } else {
        if let stream { places[stream] = result.count }
        result.append(row)
      }
    }
    return result
  }

  /// This reads the disk, so it is left until a row is shown.
  var facts: String {
    guard segments == 1 else { return "the first of \(segments) segments" }
    let status = (try? fixture.sideFile()).map {
      (($0.status == 200 ? [] : ["status \($0.status)"]) + $0.features.map(\.rawValue)).joined(separator: " · ")
    }
    let slots = (try? fixture.hasSlots(rules: KeyRules())).map { $0 ? Feature.slots.rawValue : "" }
    return [status ?? "bad side file", slots ?? "bad .request file", size, file.pieces(separatedBy: "/").last ?? ""]
      .filter { !$0.isEmpty }.joined(
        separator: " · ")
  }

  private var size: String {
    guard let bytes = FileStamp(path: fixture.path)?.size else { return "unreadable" }
    let units: [(size: Int, name: String)] = [(1_000_000_000, "GB"), (1_000_000, "MB"), (1000, "kB")]
    guard let unit = units.first(where: { bytes >= $0.size }) else { return "\(bytes) B" }
    return "\(bytes / unit.size).\(bytes / (unit.size / 10) % 10) \(unit.name)"
  }

  var searchText: String { [group, method ?? "GET", title, file].joined(separator: " ") }
}
