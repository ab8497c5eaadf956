import Foundation
import LocalResourcesCore

/// The flags of curl that are understood.
enum CurlFlag {
  case url, request, header, user, cookie, userAgent, referer, bearer, get, head, globOff, proxy
  case data, dataRaw, dataBinary, dataURLEncode, json, form, formString
  /// It does not change the request, or asks for what is done anyway.
  case harmless(takesValue: Bool)
  /// It is about the connection, which is not written down.
  case passedOver(takesValue: Bool, advice: String)

  private static let rows: [(names: String, flag: CurlFlag)] = [
    ("--url", .url), ("-X --request", .request), ("-H --header", .header), ("-u --user", .user),
    ("-b --cookie", .cookie), ("-A --user-agent", .userAgent), ("-e --referer", .referer), ("--oauth2-bearer", .bearer),
    ("-G --get", .get), ("-I --head", .head), ("-g --globoff", .globOff), ("-d --data --data-ascii", .data),
    ("--data-raw", .dataRaw), ("--data-binary", .dataBinary), ("--data-urlencode", .dataURLEncode), ("--json", .json),
    ("-F --form", .form), ("--form-string", .formString),
    ("--compressed -L --location -s --silent -S --show-error -v --verbose -i --include", .harmless(takesValue: false)),
    ("-f --fail --fail-with-body -O --remote-name -N --no-buffer -# --progress-bar", .harmless(takesValue: false)),
    ("--basic --no-progress-meter --http1.1 --http2", .harmless(takesValue: false)),
    ("-o --output -w --write-out -D --dump-header", .harmless(takesValue: true)),
    ("-x --proxy", .proxy),
    ("--cacert", .passedOver(takesValue: true, advice: "Give --cacert to fixture-fetch itself.")),
    ("-k --insecure", .passedOver(takesValue: false, advice: "Certificates are checked; --cacert names one to trust.")),
    ("-m --max-time --connect-timeout --retry", .passedOver(takesValue: true, advice: "See --timeout and --retries.")),
  ]
  private static let byName: [String: CurlFlag] = Dictionary(
    uniqueKeysWithValues: rows.flatMap { row in row.names.pieces(separatedBy: " ").map { ($0, row.flag) } })

  init(_ name: String) throws {
    guard let flag = Self.byName[name] else {
      let shown = Wording.printable(String(name.cut(at: "=").head.prefix(40)))
      throw UsageError(
        "its flag \(shown) cannot be honoured. Take it out, or record the request with FIXTURES_MODE=record.")
    }
    self = flag
  }

  var takesValue: Bool {
    switch self {
    case .get, .head, .globOff: false
    case .harmless(let takesValue), .passedOver(let takesValue, _): takesValue
    default: true
    }
  }
}
