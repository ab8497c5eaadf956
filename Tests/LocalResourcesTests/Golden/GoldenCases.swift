import Foundation
import LocalResources
import TestSupport

/// The requests and replies that the golden files have a line for. Any change here puts those files out of step.
struct GoldenCases {
  struct Request {
    let request: URLRequest
    let configuration: Int
    /// Whether its body is, or may be, not quite JSON. The released formats read such a body as if it were.
    let isLookAlike: Bool
  }

  struct Reply {
    let status: Int
    /// A `Content-Disposition` comes in Windows-1252.
    let headers: [(name: String, value: String)]
    let body: Data
    let urlExtension: String?
    let configuration: Int
  }

  typealias Configuration = (query: [String], fields: [String], headers: [String], redact: [String], keep: [String])

  static let configurations: [Configuration] = [
    ([], [], [], [], []),
    (["utm_*", "_"], ["sent", "meta.id"], [], ["tenant", "*pin"], ["token", "api_key"]),
    ([], [], ["Accept-Language", "Content-Type", "Authorization", "Referer", "X-Session-Id"], [], []),
  ]

  private(set) var requests: [Request] = []
  private(set) var replies: [Reply] = []
  /// Put together at run time, and written `<0>`, `<1>` and so on in the files, so that no scanner finds one.
  private(set) var secrets: [String] = []
  private var random: SeededGenerator = .init(seed: 20)

  init() {
    let shapes = [
      ("", 32), ("gh" + "p_", 36), ("sk_" + "live_", 24), ("AI" + "za", 35), ("xo" + "xb-12345-", 24),
      ("sk-" + "proj-", 40), ("ey" + "JhbGciOiJIUzI1NiJ9.e30.", 43), ("123456789" + ":AA", 33), ("", 12),
    ]
    let characters = Array("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789")
    for (prefix, count) in shapes { secrets.append(prefix + String((0..<count).map { _ in pick(characters) })) }
    addRequests()
    addReplies()
  }

  func withSecrets(_ text: String) -> String {
    secrets.enumerated().reduce(text) { text, secret in
      text.replacingOccurrences(of: "<\(secret.offset)>", with: secret.element)
        .replacingOccurrences(
          of: "<\(secret.offset)%>", with: secret.element.replacingOccurrences(of: ":", with: "%3A"))
    }
  }

  private static let names = words(
    """
    id q page name value key code token password pass pwd api_key apiKey access_token refreshToken nextPageToken
    startupToken client_secret grant_type sessionId appid auth sig Expires X-Amz-Date X-Amz-Signature cvv cardNumber
    card number otp jwt id_token csrf_token cost_per_token tenant userpin utm_source _ sent meta query credentials
    """)
  private static let values =
    ["", "a b", "Bearer <0>", "is too short"]
    + words(
      """
      1 007 ETH Password hunter2! é 日本 a+b a/b 50% a&b=c {hole} REDACTED REDACTED-1a2b abcdef0123456789ab
      <0> <0> <1> <2> <3> <4> <5> <6> <7> <8> https://u:p@h.test/x?token=<0>&a=1 https://h.test/hooks/<0>/x
      https://h.test/a?sig=<8>&Expires=9#access_token=<0> {"b":1.0,"password":"<8>"} [10.0.0.10] [1,2.0]
      """)
  private static let scalars = words(
    "0 -0 1 1.0 1.50 -2.5e3 1E+2 1e-7 0.002 1234 123456789012345678901 true false null")
  private static let segments = words(
    """
    a Users v1.2 three.js %41 %2f %2F a%20b a+b %C3%A9 e%CC%81 ~x a~GET @me a:b a;b=c .. . %2E CON a. *
    x.json x.PNG x.headers fixtures.txt %7Bid%7D %25 %00 REDACTED hooks/<0> <1> bot<7> <6>
    """)
  private static let hosts = words(
    "https://#.test https://#.TEST:443 http://#.test http://#.test:8080 https://#.test:8443 https://u:p@#.app http://#")
  private static let lookAlikes =
    words(
      #"""
      [10.0.0.10] [1.2.3] [01] [1.] [-] [1e] [0x10] [1-2] [2024-01-05] [+1] [.5] [1,] {"a":1,} [,] [1]] [1]x {a:1}
      ['a'] [NaN] [tru] [/*c*/1] [1]//c ["\x"] ["\u12"] ["\ud800"] ["\udc00\ud800"] {"a":1 ["a {"password":1.2.3}
      {"b":1.0.0,"a":00} {"password":"<8>","v":1.2.30}
      """#) + ["[\"a\tb\"]", "[\"a\nb\"]", "[1]\0", "[\"a\0b\"]", "[1 2]", "{\"a\":1}\n{\"a\":2}"]
  private static let documents =
    words(
      #"""
      [] {} 1 "a" {"a":1,"a":2} {"é":1,"z":2,"e\u0301":3,"Z":4} ["\u00e9\/\n\t\b\ud83d\ude00\u0000"] [1e400,1e-400]
      {"card":{"number":"4242","cvc":123}} {"grant_type":"x","code":"<8>"} {"password":{"value":"<8>"}}
      {"name":"password","value":"<8>"} {"meta":{"id":1,"b":2},"sent":3} {"tokens":["<0>"],"api_keys":[{"key":"<0>"}]}
      """#) + [
      "\u{FEFF}{\"b\": 1, \"a\": 2}", " \r\n[ 1 ,\t2 ] ", "plain words, with <1>",
      #"{"query": "query Q($a: Int) { u(id: $a, password: \"<8>\") { a, b } } # c", "variables": {"a": 1}}"#,
      #"[{"operationName": "A", "query": "mutation A { a }"}, {"query": "{ b(s: \"\"\" x \"\"\") }"}]"#,
      #"{"operationName": "not a name", "query": "shoes"}"#,
      "<?xml version=\"1.0\"?><!-- c --><a z='1' b=\"&#65;&amp;\">\n <sent>1</sent><b/><![CDATA[<x>]]></a>",
      "<s:a><s:password><8></s:password><meta id=\"1\" token=\"<0>\"/></s:a>", "<a><b></a>",
      "-----BEGIN PRIVATE " + "KEY-----\n<0><0><0>\n-----END PRIVATE " + "KEY-----",
    ] + [100, 200, 600].map { String(repeating: "[ ", count: $0) + String(repeating: "]", count: $0) }
  private static let packed = [
    ("gzip", "H4sIAAAAAAAAA6tWSlKyUjDSMzXQUVBKBDKjDWOBrILE4uLy/KIUoIBShVItALTIL/AmAAAA"),
    ("deflate", "eJyrVkpSslIw0jM10FFQSgQyow1jgayCxOLi8vyiFKCAUoVSLQC0IgoL"),
    ("br", "jxKAeyJiIjogMi41MCwgImEiOiBbMV0sICJwYXNzd29yZCI6ICJ4In0D"),
    ("zstd", "KLUv/QRYMQEAeyJiIjogMi41MCwgImEiOiBbMV0sICJwYXNzd29yZCI6ICJ4In04LfZs"),
  ]
  private static let json = "application/json"
  private static let form = "application/x-www-form-urlencoded"

  private static func words(_ text: String) -> [String] { text.split(whereSeparator: \.isWhitespace).map(String.init) }

  private mutating func addRequests() {
    for _ in 0..<200 {
      let path = several(1...3, joinedBy: "/") { $0.pick(Self.segments) } + pick(["", "", "", "/", "//b"])
      add(pick(["GET", "GET", "GET", "DELETE", "PURGE"]), path + pick(["?" + query(), "?" + query() + "#f", ""]))
    }
    for text in Self.documents { add(body: data(text), type: Self.json) }
    for text in Self.lookAlikes { add(body: data(text), type: Self.json, isLookAlike: true) }
    for encoding in [String.Encoding.utf16LittleEndian, .utf16BigEndian, .isoLatin1] {
      add(body: #"{"b": "é", "a": 1}"#.data(using: encoding), type: Self.json, isLookAlike: true)
    }
    for (coding, text) in Self.packed {
      add(body: Data(base64Encoded: text), type: Self.json, headers: ["Content-Encoding": coding])
      add(body: Data(base64Encoded: text), type: Self.json)
    }
    add(body: data("query Q { a(token: \"<0>\", n: 1) ,b } # c"), type: "application/graphql")
    for _ in 0..<80 { add(body: data(object()), type: pick([Self.json, "text/plain", nil])) }
    for _ in 0..<40 { add(body: data(query()), type: pick([Self.form, Self.form, "text/plain", nil])) }
    for _ in 0..<20 { add(body: data(xml()), type: "application/xml") }
    for _ in 0..<20 { add(body: data(parts("B")), type: "multipart/form-data; boundary=B") }
    for _ in 0..<30 { add(body: damaged(data(object())), type: Self.json, isLookAlike: true) }
  }

  private mutating func add(
    _ method: String = "POST", _ path: String = "p", body: Data? = nil, type: String? = nil,
    headers: [String: String] = [:], isLookAlike: Bool = false
  ) {
    let host = pick(Self.hosts).replacingOccurrences(of: "#", with: "c\(requests.count)")
    let extras = [
      [:], ["Accept-Language": "de, en;q=0.5"], ["Authorization": "Bearer <0>"], ["X-Session-Id": "<8>"],
      ["Referer": "https://h.test/?appid=1&token=<0>"],
    ]
    var all = pick(extras).mapValues(withSecrets).merging(headers) { $1 }
    all["Content-Type"] = type
    var request = request(method, withSecrets(host + "/" + path), headers: all)
    request.httpBody = body
    requests.append(Request(request: request, configuration: pick([0, 0, 0, 1, 2]), isLookAlike: isLookAlike))
  }

  private mutating func addReplies() {
    for text in Self.documents + Self.lookAlikes { addReply(data(text), type: Self.json) }
    for _ in 0..<80 { addReply(data(object()), type: pick([Self.json, Self.json, nil, "application/octet-stream"])) }
    for _ in 0..<30 { addReply(damaged(data(object())), type: Self.json) }
    for _ in 0..<20 {
      addReply(data(query()), type: pick([Self.form, "text/html", "image/png"]))
      addReply(data(xml()), type: pick(["application/xml", "image/svg+xml"]))
      addReply(data(several(1...3, joinedBy: "\n\n") { "data: " + $0.object() }), type: "text/event-stream")
      let lines = several(1...4, joinedBy: "\n") { $0.pick(Self.names) + $0.pick([": ", "="]) + $0.pick(Self.values) }
      addReply(data(lines), type: pick(["text/plain", "application/yaml", "text/javascript"]))
      let link = "https://h.test/a?" + query().replacingOccurrences(of: "&", with: pick(["&amp;", "\\u0026", "&"]))
      addReply(data("<a href=\"\(link)\">") + [0xE9], type: "text/html; charset=windows-1252")
    }
  }

  private mutating func addReply(_ body: Data, type: String?) {
    let all = [
      ("Location", "/next?" + query()), ("Link", "<https://u:p@h.test/?\(query())>; rel=next"),
      ("Set-Cookie", "sid=<0>; Path=/; Expires=Tue, 01 Jan 2999 00:00:00 GMT"), ("Set-Cookie", "a=; b"),
      ("X-Session-Id", "<8>"), ("Authorization", "Bearer REDACTED-1a2b"), ("Status", "404 Gone"),
      ("Content-Disposition", "inline; filename=café€\u{81}"), ("X-Name", "é"), ("Token", "/?password=<8>"),
      ("Date", "today"), ("Content-Length", "3"),
    ]
    let headers = (type.map { [("Content-Type", $0)] } ?? []) + [pick(all), pick(all)].map { ($0, withSecrets($1)) }
    replies.append(
      Reply(
        status: pick([200, 200, 200, 204, 302, 404]), headers: headers, body: body,
        urlExtension: pick([nil, nil, "json", "js"]), configuration: pick([0, 0, 1])))
  }

  private mutating func query() -> String {
    several(1...3, joinedBy: "&") { cases in
      let kept = CharacterSet(charactersIn: cases.pick(["", "+/:!"]) + "-._").union(.alphanumerics)
      let value = cases.withSecrets(cases.pick(Self.values)).addingPercentEncoding(withAllowedCharacters: kept) ?? ""
      return cases.pick(Self.names) + cases.pick(["=" + value, "=" + value, "=" + value, "=" + value + "+x", ""])
    }
  }

  private mutating func object(depth: Int = 0) -> String {
    "{" + several(1...4, joinedBy: ", ") { "\"\($0.pick(Self.names))\": " + $0.value(depth: depth + 1) } + "}"
  }

  private mutating func value(depth: Int) -> String {
    switch pick(Array(0..<(depth < 3 ? 8 : 6))) {
    case 0, 1: return pick(Self.scalars)
    case 6: return object(depth: depth)
    case 7: return "[" + several(0...2, joinedBy: ",") { $0.value(depth: depth + 1) } + "]"
    default:
      let text = pick(Self.values).replacingOccurrences(of: "\"", with: "\\\"")
      return "\"" + text.replacingOccurrences(of: "/", with: pick(["/", "\\/"])) + "\""
    }
  }

  private mutating func xml() -> String {
    let children = several(1...3, joinedBy: "\n") { cases in
      let name = cases.pick(Self.names)
      return "<\(name) \(cases.pick(Self.names))='\(cases.pick(Self.values))'>\(cases.pick(Self.values))</\(name)>"
    }
    return "<r>" + children + "</r>"
  }

  private mutating func parts(_ boundary: String) -> String {
    let parts = several(1...3, joinedBy: "") { cases in
      let head = "--\(boundary)\r\nContent-Disposition: form-data; name=\"\(cases.pick(Self.names))\""
      let nested =
        boundary == "B" ? "\r\nContent-Type: multipart/mixed; boundary=C\r\n\r\n" + cases.parts("C") : "\r\n\r\n"
      let contents = [cases.pick(Self.values), cases.object(), cases.xml()].map { "\r\n\r\n" + $0 }
      return head + cases.pick(["", "; filename=\"é.txt\""]) + cases.pick(contents + [nested]) + "\r\n"
    }
    return parts + "--\(boundary)--\r\n"
  }

  private mutating func damaged(_ data: Data) -> Data {
    var result = data
    result[pick(Array(data.indices))] = pick(Array("\"\\,.0e-]} \n".utf8) + [0, 0xFF])
    return result
  }

  private func data(_ text: String) -> Data { Data(withSecrets(text).utf8) }

  private mutating func several(_ counts: ClosedRange<Int>, joinedBy gap: String, _ make: (inout Self) -> String)
    -> String
  {
    (0..<pick(Array(counts))).map { _ in make(&self) }.joined(separator: gap)
  }

  /// Not `randomElement`, whose choices may change with the toolchain.
  private mutating func pick<Value>(_ values: [Value]) -> Value { values[Int(random.next() % UInt64(values.count))] }
}
