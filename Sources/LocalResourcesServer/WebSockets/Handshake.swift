import Foundation
import LocalResources

/// The request and the reply that open a WebSocket, by RFC 6455, section 4.
enum Handshake {
  static let keyHeader: String = "Sec-WebSocket-Key"
  static let versionHeader: String = "Sec-WebSocket-Version"
  static let protocolHeader: String = "Sec-WebSocket-Protocol"
  static let acceptHeader: String = "Sec-WebSocket-Accept"
  /// They belong to one connection, or describe a body.
  private static let ownHeaders: [String] = [
    keyHeader, versionHeader, acceptHeader, "Sec-WebSocket-Extensions", "Accept-Encoding", "Content-Type", "ETag",
  ]

  static func isAsked(by request: IncomingRequest) -> Bool {
    request.headers["Upgrade"]?.equalsIgnoringCase("websocket") == true
  }

  static func objection(to request: IncomingRequest, crossOrigin: CrossOriginPolicy) -> HTTPReply? {
    let hasKey = request.headers[keyHeader].flatMap { Data(base64Encoded: $0) }?.count == 16
    guard request.method == "GET", request.connectionOptions.contains("upgrade"), hasKey else {
      return Refusal(400, "A WebSocket opens with a GET, `Connection: Upgrade` and a \(keyHeader) of 16 bytes.").reply
    }
    guard request.headers[versionHeader] == "13" else {
      var reply = Refusal(426, "This server speaks version 13 of WebSocket.").reply
      reply.headers[versionHeader] = "13"
      return reply
    }
    // A browser lets any page open a WebSocket. Other clients name the server itself, with either scheme.
    guard let page = request.headers["Origin"], crossOrigin.allowedOrigin(of: request.headers) == nil else {
      return nil
    }
    let isOwn = (page.handshakeURL ?? page).equalsIgnoringCase("http://" + (request.headers["Host"] ?? ""))
    return isOwn
      ? nil : Refusal(403, "A page from another origin cannot open a WebSocket. Admit its origin with --cors.").reply
  }

  static func withoutOwnHeaders(_ headers: HTTPHeaders) -> HTTPHeaders {
    HTTPHeaders(
      headers.fields.filter {
        !ReplyHead.isHopField($0.name) && !ownHeaders.contains(where: $0.name.equalsIgnoringCase)
      })
  }

  /// The 101, with the fixture's headers. If those name no subprotocol, the first that was offered is taken.
  static func acceptance(of request: IncomingRequest, with stored: HTTPHeaders) throws -> [UInt8] {
    let offered = request.headers.values(protocolHeader).flatMap { $0.pieces(separatedBy: ",") }.map(\.trimmed)
    // A token, which follows any name of a protocol.
    let wanted = stored[protocolHeader].flatMap {
      $0.holds(Secrets.placeholder) && !offered.contains($0) ? offered.last : $0
    }
    if let wanted, !offered.contains(wanted) {
      let message =
        "The fixture speaks the subprotocol \(Wording.printable(wanted)), which the client did not offer. Record it again."
      throw URLError(.resourceUnavailable, message, problem: .miss)
    }
    var headers = withoutOwnHeaders(stored)
    headers["Cache-Control"] = nil
    headers[protocolHeader] = wanted ?? offered.first
    headers[acceptHeader] = proof(ofKey: request.headers[keyHeader] ?? "")
    return head("HTTP/1.1 101 Switching Protocols", headers)
  }

  static func head(_ line: String, _ headers: HTTPHeaders) -> [UInt8] {
    let fields = headers.fields.filter(\.isValid) + [.init("Upgrade", "websocket"), .init("Connection", "Upgrade")]
    var bytes = Array(line.utf8)
    for field in fields { bytes += Array("\r\n\(field.name): ".utf8) + field.valueBytes }
    return bytes + Array("\r\n\r\n".utf8)
  }

  static func proof(ofKey key: String) -> String {
    Data(sha1(Array((key + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11").utf8))).base64EncodedString()
  }

  /// FIPS 180-4. No library that an app links has it on every platform.
  private static func sha1(_ message: [UInt8]) -> [UInt8] {
    func rotated(_ word: UInt32, by count: UInt32) -> UInt32 { word << count | word >> (32 - count) }
    var padded = message + [0x80]
    while padded.count % 64 != 56 { padded.append(0) }
    padded += withUnsafeBytes(of: UInt64(message.count * 8).bigEndian, Array.init)
    var sums: [UInt32] = [0x6745_2301, 0xEFCD_AB89, 0x98BA_DCFE, 0x1032_5476, 0xC3D2_E1F0]
    for block in stride(from: 0, to: padded.count, by: 64) {
      var words: [UInt32] = stride(from: block, to: block + 64, by: 4).map {
        padded[$0..<$0 + 4].reduce(0) { $0 << 8 | UInt32($1) }
      }
      for index in 16..<80 { words.append(rotated([3, 8, 14, 16].reduce(0) { $0 ^ words[index - $1] }, by: 1)) }
      var state = sums
      for (round, word) in words.enumerated() {
        let (first, second, third) = (state[1], state[2], state[3])
        let mixed: UInt32 =
          switch round / 20 {
          case 0: ((first & second) | (~first & third)) &+ 0x5A82_7999
          case 1: (first ^ second ^ third) &+ 0x6ED9_EBA1
          case 2: ((first & second) | (third & (first | second))) &+ 0x8F1B_BCDC
          default: (first ^ second ^ third) &+ 0xCA62_C1D6
          }
        let newest: UInt32 = rotated(state[0], by: 5) &+ mixed &+ state[4] &+ word
        state = [newest, state[0], rotated(first, by: 30), second, third]
      }
      sums = zip(sums, state).map { $0 &+ $1 }
    }
    return sums.flatMap { withUnsafeBytes(of: $0.bigEndian, Array.init) }
  }
}
