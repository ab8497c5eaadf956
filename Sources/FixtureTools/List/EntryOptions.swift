import Foundation
import LocalResourcesCore

/// How one listed URL is fetched and stored. `add` takes these options, and writes them after the URL.
package struct EntryOptions: Sendable, Equatable {
  package static let table: [Option] =
    [.method, .body, .binaryBody, .header, .status, .pages, .next, .follow] + followingOnly
    + [.pretty, .volatile, .keptHeaders, .flat, .maxSize, .allowPrivate]
  private static let followingOnly: [Option] = [.depth, .maxFiles, .maxTotal] + URLFilter.options
  private static let numeric: [Option] = [.pages, .depth, .maxFiles, .maxSize, .maxTotal]

  /// In a ``ListEntry`` it is nil for a GET, or with a body for a POST. Until then it may have another to override.
  var method: String?
  var body: RequestBody?
  /// Their values may hold variables.
  package var headers: [HTTPHeaders.Field] = []
  /// Refusals that are stored, and are no failure.
  var statuses: [Int] = []
  var next: NextPageRule?
  var follows: Bool = false
  package var filter: URLFilter = .init()
  var isPretty: Bool = false
  var volatile: [JSONPointer] = []
  var keptHeaders: [String] = []
  var isFlat: Bool = false
  var allowsPrivate: Bool = false
  /// Those that were given, by option. A line may give a default, to override its host's.
  private var numbers: [String: Int] = [:]

  var pages: Int? { numbers[Option.pages.name] }
  var depth: Int { numbers[Option.depth.name] ?? 4 }
  var maxFiles: Int { numbers[Option.maxFiles.name] ?? 5000 }
  var maxSize: Int { numbers[Option.maxSize.name] ?? 4_000_000_000 }
  package var maxTotal: Int { numbers[Option.maxTotal.name] ?? 1_000_000_000 }

  init() {}

  /// - Parameter file: Reads the file of `--body @FILE`. A list may name none.
  package init(_ arguments: Arguments, file: ((String) throws -> Data)? = nil) throws {
    isFlat = arguments.has(.flat)
    allowsPrivate = arguments.has(.allowPrivate)
    follows = arguments.has(.follow)
    isPretty = arguments.has(.pretty)
    body = try Self.body(in: arguments, file: file)
    try set(method: arguments.value(.method))
    headers = try arguments.values(.header).map(Self.header)
    statuses = try Self.statuses(arguments.values(.status))
    next = try arguments.value(.next).map(NextPageRule.init)
    volatile = try arguments.values(.volatile).map { try JSONPointer($0, for: .volatile) }
    keptHeaders = arguments.values(.keptHeaders).flatMap { $0.pieces(separatedBy: ",") }.map(\.trimmed)
    guard keptHeaders.allSatisfy(HTTPHeaders.isToken) else {
      throw UsageError("--headers takes names of reply headers, such as ETag,Link or '*'. To send a header, use -H.")
    }
    numbers[Option.pages.name] = try arguments.number(.pages, in: 1...100_000)
    numbers[Option.depth.name] = try arguments.number(.depth, in: 1...32)
    numbers[Option.maxFiles.name] = try arguments.number(.maxFiles, in: 1...1_000_000)
    numbers[Option.maxSize.name] = try arguments.size(.maxSize)
    numbers[Option.maxTotal.name] = try arguments.size(.maxTotal)
    filter = URLFilter(arguments)
    guard (filter.hosts + filter.include + filter.exclude).allSatisfy({ Wording.printable($0) == $0 }) else {
      throw UsageError("A host or pattern holds a control character. Take it out.")
    }
  }

  /// Call it once the body is known.
  mutating func set(method given: String?) throws {
    method = given?.uppercased()
    guard method.map({ $0.utf8.count <= 32 && $0.utf8.allSatisfy { $0.isLetter || $0 == .hyphen } }) ?? true else {
      throw UsageError("-X takes a method, such as POST.")
    }
    guard method != "HEAD" || body == nil else { throw UsageError("A HEAD cannot have a body. Leave one of them out.") }
  }

  /// Throws if `own` has an option that does nothing with these.
  package func refuseIdleOptions(among own: EntryOptions) throws {
    if own.next != nil && pages == nil {
      throw UsageError("--next says how --pages finds the next page. Add --pages N.")
    }
    guard !follows, own != EntryOptions() else { return }
    let words = own.words.map { $0.cut(at: "=").head }
    guard let idle = Self.followingOnly.first(where: { words.contains($0.long) }) else { return }
    throw UsageError("\(idle.long) applies to the links that --follow finds. Add --follow.")
  }

  /// These options and then `other`'s. A number or a header that both have is `other`'s.
  func overridden(by other: EntryOptions) throws -> EntryOptions {
    guard other != EntryOptions() else { return self }
    var sum = try EntryOptions(Arguments(words + other.words, options: Self.table))
    sum.headers = headers.overridden(by: other.headers)
    return sum
  }

  /// The name of an option or header to which the two give different values.
  func conflict(with other: EntryOptions) -> String? {
    for option in Self.numeric {
      if let own = numbers[option.name], let given = other.numbers[option.name], own != given { return option.long }
    }
    if let own = next, let given = other.next, own != given { return Option.next.long }
    let (own, given) = (HTTPHeaders(headers), HTTPHeaders(other.headers))
    return headers.map(\.name).first { given[$0] != nil && given.values($0) != own.values($0) }
  }

  var withoutRepeats: EntryOptions {
    func distinct<Value: Equatable>(_ values: [Value]) -> [Value] {
      values.reduce(into: []) { if !$0.contains($1) { $0.append($1) } }
    }
    var options = self
    options.volatile = distinct(volatile)
    options.keptHeaders = distinct(keptHeaders)
    options.filter.hosts = distinct(filter.hosts)
    options.filter.include = distinct(filter.include)
    options.filter.exclude = distinct(filter.exclude)
    return options
  }

  /// The words that give these options.
  var words: [String] {
    guard self != EntryOptions() else { return [] }
    let flags: [(Option, Bool)] = [
      (.follow, follows), (.flat, isFlat), (.allowPrivate, allowsPrivate), (.pretty, isPretty),
    ]
    var values = Self.numeric.map { ($0, numbers[$0.name].map { [String($0)] } ?? []) }
    values += [(.next, next.map { [$0.description] } ?? []), (.status, statuses.map(String.init))]
    values += [(.host, filter.hosts), (.include, filter.include), (.exclude, filter.exclude)]
    values += [(.volatile, volatile.map(\.description)), (.keptHeaders, keptHeaders)]
    values += [(.header, headers.map { "\($0.name): \($0.value)" }), (.method, method.map { [$0] } ?? [])]
    if case .text(let text) = body { values.append((.body, [text])) }
    if case .bytes(let data) = body { values.append((.binaryBody, [data.base64EncodedString()])) }
    var words = flags.filter(\.1).map(\.0.long)
    for (option, given) in values {
      let name = option.short.map { "-\($0)" } ?? option.long
      for value in given { words += value.hasPrefix("--") ? ["\(option.long)=\(value)"] : [name, value] }
    }
    return words
  }

  /// Those that decide which files a reply becomes, but for `--flat`.
  var storageWords: [String] { keptHeaders + volatile.map(\.description) + (isPretty ? [Option.pretty.long] : []) }

  static func header(_ line: String) throws -> HTTPHeaders.Field {
    guard let field = HTTPHeaders.Field(line: line) else {
      throw UsageError("-H takes one line in quotes, such as -H 'Accept: image/png'.")
    }
    guard !field.asksForPart else {
      throw UsageError("Files are fetched whole, so -H cannot send \(field.name). Leave it out.")
    }
    return field
  }

  private static func statuses(_ values: [String]) throws -> [Int] {
    let given = try values.flatMap { $0.pieces(separatedBy: ",") }.map { text in
      guard let status = text.trimmed.wholeNumber, (400...599).contains(status) else {
        throw UsageError("--status takes a refusal to accept, from 400 to 599.")
      }
      return status
    }
    return Set(given).sorted()
  }

  private static func body(in arguments: Arguments, file: ((String) throws -> Data)?) throws -> RequestBody? {
    if let encoded = arguments.value(.binaryBody) {
      guard !arguments.has(.body), let data = Data(base64Encoded: encoded), !data.isEmpty,
        data.count <= RequestBody.sizeLimit
      else { throw UsageError("--body-base64 takes up to 1 MiB in base64, in place of --body.") }
      return .bytes(data)
    }
    guard let text = arguments.value(.body) else { return nil }
    guard text.utf8.first == .atSign else { return try RequestBody(Data(text.utf8)) }
    guard let file else {
      throw UsageError(
        "A list holds the body itself, and names no file. `fixture-fetch add URL --body @FILE` puts it there.")
    }
    let data = try file(String(text.unicodeScalars.dropFirst()))
    // An editor's byte order mark is no part of the request.
    let marks: [[UInt8]] = [[0xEF, 0xBB, 0xBF], [0xFF, 0xFE], [0xFE, 0xFF]]
    let plain = marks.contains { data.starts(with: $0) } ? Data(try TextFile.decode(data, name: text).utf8) : data
    return plain.isEmpty ? nil : try RequestBody(plain)
  }
}

extension JSONPointer {
  init(_ text: String, for option: Option) throws {
    guard let pointer = try? JSONPointer(text), !pointer.steps.isEmpty else {
      throw UsageError("\(option.long) takes a JSON Pointer, which starts with a slash, as in /meta/cursor.")
    }
    self = pointer
  }
}

extension HTTPHeaders.Field {
  /// Whether the reply may then be a range, or nothing.
  var asksForPart: Bool { name.equalsIgnoringCase("Range") || name.lowercased().hasPrefix("if-") }
}

extension [HTTPHeaders.Field] {
  func overridden(by other: [HTTPHeaders.Field]) -> [HTTPHeaders.Field] {
    filter { HTTPHeaders(other)[$0.name] == nil } + other
  }
}

extension Option {
  static let method: Option = .init("method", short: "X", value: "METHOD", "The method (GET, or POST with a body)")
  static let body: Option = .init("body", value: "TEXT", "Send this body, or with @FILE that file's")
  static let binaryBody: Option = .init("body-base64", value: "TEXT", "Send a body that is not text")
  static let header: Option = .init(
    "header", short: "H", value: "HEADER", "Send this header, to the origin of the URL only")
  static let status: Option = .init("status", value: "CODE", "Store a reply with this status, such as 404")
  static let pages: Option = .init("pages", value: "N", "Also fetch the next pages, up to N in all")
  static let next: Option = .init(
    "next", value: "POINTER", "Where the next page's URL is; POINTER=NAME for a cursor and its parameter")
  static let pretty: Option = .init("pretty", "Store JSON indented")
  static let volatile: Option = .init("volatile", value: "POINTER", "A JSON field whose change is no change")
  static let flat: Option = .init("flat", "Write loose files, which answer for any host")
  static let keptHeaders: Option = .init("headers", value: "NAMES", "Store these reply headers too; * is all")
  static let maxSize: Option = .init("max-size", value: "SIZE", "Refuse a file that is larger when decoded (4GB)")
  static let allowPrivate: Option = .init("allow-private", "Let public servers lead to private addresses")
  static let follow: Option = .init("follow", "Also fetch the images, segments and scripts that it needs")
  static let depth: Option = .init("depth", value: "N", "Follow links this many documents deep (4)")
  static let maxFiles: Option = .init("max-files", value: "N", "Follow this many links from each URL (5000)")
  static let maxTotal: Option = .init("max-total", value: "SIZE", "Follow this many bytes from each URL (1GB)")
}

/// `--next POINTER[=PARAMETER]`: where a page has the next one's URL, or a cursor and what that fills.
struct NextPageRule: Sendable, Equatable, CustomStringConvertible {
  let pointer: JSONPointer
  let parameter: String?

  init(_ text: String) throws {
    let (place, parameter) = text.cut(at: "=")
    guard parameter != "" else { throw UsageError("--next needs a parameter after its =, as in '/meta/cursor=after'.") }
    pointer = try JSONPointer(place, for: .next)
    self.parameter = parameter
  }

  var description: String { pointer.description + (parameter.map { "=" + $0 } ?? "") }
}
