import Foundation

/// `fixtures.recording`, in a test's own folder: the side-file lines that its replies share, and the files that recording
/// wrote there.
struct RecordingList: Sendable {
  struct Row: Sendable {
    /// Relative to the test's folder.
    let path: String
    let digest: String
    /// Whether the shared lines are not for it.
    let standsAlone: Bool
    /// Whether it is a write, or came after one. If not, other tests may borrow it.
    let isAfterWrite: Bool
  }

  typealias Entry = (row: Row, shared: [String], listPath: String)

  private static let sizeLimit: Int = 64 << 20
  private static let read: Synchronized<[String: (stamp: FileStamp, list: RecordingList)]> = .init([:])

  /// That of its test, since another module may have a test of the same name.
  let module: String?
  private(set) var shared: [String] = []
  /// In the order of their requests.
  private(set) var rows: [Row] = []
  private var places: [String: Int] = [:]

  init(module: String?, shared: [String], rows: [Row]) {
    self.module = module
    self.shared = shared
    self.rows = rows
    for (place, row) in rows.enumerated() { places[row.path] = place }
  }

  /// Nil if the test's folder has none.
  static func at(_ folder: String) throws -> RecordingList? {
    let path = folder + "/" + FixturePath.recordingList
    guard let stamp = FileStamp(path: path) else { return nil }
    if let known = read.withLock({ $0[path] }), known.stamp == stamp { return known.list }
    let list = try RecordingList(text: TextFile.read(path, limit: sizeLimit) ?? "", name: path)
    read.withLock { $0[path] = (stamp, list) }
    return list
  }

  /// What the list of its test says of a file, if it is in a test's folder and recording wrote it.
  static func entry(for path: String) throws -> Entry? {
    guard let folder = FixturePath.testFolder(of: path), let list = try at(folder),
      let place = list.places[String(path.dropFirst(folder.count + 1))]
    else { return nil }
    let row = list.rows[place]
    return (row, row.standsAlone ? [] : list.shared, folder + "/" + FixturePath.recordingList)
  }

  var text: String {
    let files = rows.map { row in
      "file \(row.digest) \(row.path)" + (row.standsAlone ? " alone" : "") + (row.isAfterWrite ? " after-write" : "")
    }
    let head = (module.map { ["module " + $0] } ?? []) + shared.map { "shared " + $0 }
    return (head + files).map { $0 + "\n" }.joined()
  }

  init(text: String, name: String) throws {
    var module: String?
    var shared: [String] = []
    var rows: [Row] = []
    for (index, line) in TextFile.lines(of: text).map(\.trimmed).enumerated() where line.first ?? "#" != "#" {
      let words = line.split(whereSeparator: \.isWhitespace).map(String.init)
      let flags = Set(words.dropFirst(3))
      switch words[0].lowercased() {
      case "module" where words.count == 2: module = words[1]
      case "shared": shared.append(String(line.dropFirst(words[0].count)).trimmed)
      case "file" where words.count >= 3 && flags.isSubset(of: ["alone", "after-write"]):
        rows.append(
          Row(
            path: words[2], digest: words[1], standsAlone: flags.contains("alone"),
            isAfterWrite: flags.contains("after-write")))
      default:
        throw FixtureError(
          "\(Wording.printable(name)), line \(index + 1): this is neither `shared Name: value` nor `file DIGEST PATH`. "
            + "Restore the file, or delete its folder and record the test again.")
      }
    }
    self.init(module: module, shared: shared, rows: rows)
  }
}

extension FixtureRoot {
  /// For a test's own folder: the module of the test that was recorded there.
  package func recordedModule() throws -> String? { try RecordingList.at(path)?.module }
}

/// Who wrote a fixture as it is now.
package enum Author: Sendable {
  case recording
  /// A recording that kept no digest.
  case olderRecording
  /// Recording wrote it, and a person has changed it since.
  case editor
  case person

  /// For the files of one sequence, in order.
  package init(of files: [FixtureFile]) throws {
    let sides = try files.map { try $0.sideFile() }
    guard sides.contains(where: { $0.digest != nil }) else {
      let isScripted = zip(files, sides).contains { file, side in
        let isRecordedFailure = FixturePath.testFolder(of: file.path) != nil && FileStamp(path: file.path)?.size == 0
        return side.isScripted && !isRecordedFailure
      }
      self = sides[0].conditions?.isRecorded == true && !isScripted ? .olderRecording : .person
      return
    }
    let areIntact = try zip(files, sides).allSatisfy { file, side in
      try side.digest == Self.digest(of: OpenFile.at(file.path).mapped(), lines: file.sideLines())
    }
    self = areIntact ? .recording : .editor
  }

  package var isRecording: Bool { self == .recording || self == .olderRecording }

  /// What a `.request` file adds to the lines of a digest.
  static func lines(ofRequest text: String?) -> [Data] {
    guard let text, let rest = try? Formats.describedRequest(in: text, name: "") else { return [] }
    return [Data(RequestDescription.lastingText(rest).utf8)]
  }

  /// Of a body and of its side file's lines, wherever those are kept.
  static func digest(of body: Data, lines: [Data]) -> String {
    let counted = lines.filter { !$0.starts(with: SideFile.digestHeader.utf8) }
    return Checksum.of([body] + counted.sorted { $0.lexicographicallyPrecedes($1) }.map { [.lineFeed] + $0 })
  }
}

extension FixtureFile {
  /// The lines of its side file, and those that it shares, in the bytes that they are stored in. Then its request.
  func sideLines() throws -> [Data] {
    let own = try sidePath.flatMap { try OpenFile(ifPresent: $0) }.map { try $0.read(0..<$0.size) } ?? Data()
    return own.lines + (try RecordingList.entry(for: path)?.shared.map { Data($0.utf8) } ?? [])
      + Author.lines(ofRequest: name.position == 1 ? try requestText() : nil)
  }
}

extension Data {
  var lines: [Data] { split { $0 == .lineFeed || $0 == .carriageReturn }.map { Data($0) } }
}
