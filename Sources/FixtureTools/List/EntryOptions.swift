import Foundation
import LocalResourcesCore
import LocalResourcesLinks

/// How one listed URL is fetched and stored. `add` takes these options, and writes them after the URL.
package struct EntryOptions: Sendable, Equatable {
  package static let table: [Option] =
    [.flat, .header, .keptHeaders, .maxSize, .allowPrivate, .follow] + followingOnly
  private static let followingOnly: [Option] = [.depth, .maxFiles, .maxTotal] + URLFilter.options

  var isFlat: Bool = false
  /// Their values may hold variables.
  package var headers: [HTTPHeaders.Field] = []
  var keptHeaders: [String] = []
  var maxSize: Int = 4_000_000_000
  var allowsPrivate: Bool = false
  var follows: Bool = false
  var depth: Int = 4
  var maxFiles: Int = 5000
  package var maxTotal: Int = 1_000_000_000
  package var filter: URLFilter = .init()

  init() {}

  package init(_ arguments: Arguments) throws {
    isFlat = arguments.has(.flat)
    allowsPrivate = arguments.has(.allowPrivate)
    follows = arguments.has(.follow)
    if !follows, let idle = Self.followingOnly.first(where: arguments.has) {
      throw UsageError("\(idle.long) applies to the links that --follow finds. Add --follow.")
    }
    headers = try arguments.values(.header).map { line in
      guard let field = HTTPHeaders.Field(line: line) else {
        throw UsageError("-H takes one line in quotes, such as -H 'Accept: image/png'.")
      }
      guard !field.name.equalsIgnoringCase("Range"), !field.name.lowercased().hasPrefix("if-") else {
        throw UsageError("Files are fetched whole, so -H cannot send \(field.name). Leave it out.")
      }
      return field
    }
    keptHeaders = arguments.values(.keptHeaders).flatMap { $0.pieces(separatedBy: ",") }.map(\.trimmed)
    guard keptHeaders.allSatisfy(HTTPHeaders.isToken) else {
      throw UsageError("--headers takes names of reply headers, such as ETag,Link or '*'. To send a header, use -H.")
    }
    maxSize = try arguments.size(.maxSize) ?? maxSize
    depth = try arguments.number(.depth, in: 1...32) ?? depth
    maxFiles = try arguments.number(.maxFiles, in: 1...1_000_000) ?? maxFiles
    maxTotal = try arguments.size(.maxTotal) ?? maxTotal
    filter = URLFilter(arguments)
    guard (filter.hosts + filter.include + filter.exclude).allSatisfy({ Wording.printable($0) == $0 }) else {
      throw UsageError("A host or pattern holds a control character. Take it out.")
    }
  }

  /// The words that give these options, less the defaults.
  var words: [String] {
    let standard = EntryOptions()
    guard self != standard else { return [] }
    let flags: [(Option, Bool)] = [(.follow, follows), (.flat, isFlat), (.allowPrivate, allowsPrivate)]
    let numbers: [(Option, KeyPath<EntryOptions, Int>)] = [
      (.depth, \.depth), (.maxFiles, \.maxFiles), (.maxSize, \.maxSize), (.maxTotal, \.maxTotal),
    ]
    let lists: [(Option, [String])] = [
      (.host, filter.hosts), (.include, filter.include), (.exclude, filter.exclude), (.keptHeaders, keptHeaders),
    ]
    var words: [String] = flags.filter(\.1).map(\.0.long)
    for (option, field) in numbers where self[keyPath: field] != standard[keyPath: field] {
      words += [option.long, String(self[keyPath: field])]
    }
    for (option, values) in lists {
      words += values.flatMap { $0.hasPrefix("--") ? [option.long + "=" + $0] : [option.long, $0] }
    }
    return words + headers.flatMap { ["-H", "\($0.name): \($0.value)"] }
  }
}

extension Option {
  static let flat: Option = .init("flat", "Write loose files, which answer for any host")
  static let header: Option = .init(
    "header", short: "H", value: "HEADER", "Send this header, to the origin of the URL only")
  static let keptHeaders: Option = .init("headers", value: "NAMES", "Store these reply headers too; * is all")
  static let maxSize: Option = .init("max-size", value: "SIZE", "Refuse a file that is larger when decoded (4GB)")
  static let allowPrivate: Option = .init("allow-private", "Let public servers lead to private addresses")
  static let follow: Option = .init("follow", "Also fetch what a JSON, HLS, HTML or CSS document needs")
  static let depth: Option = .init("depth", value: "N", "Follow links this many documents deep (4)")
  static let maxFiles: Option = .init("max-files", value: "N", "Follow this many links from each URL (5000)")
  static let maxTotal: Option = .init("max-total", value: "SIZE", "Follow this many bytes from each URL (1GB)")
}
