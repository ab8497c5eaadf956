import Foundation
import LocalResources

let sampleBody: Data = .init(repeating: UInt8(ascii: "x"), count: 2048)

/// The least that any URLProtocol can do: one reply from memory, with no lookup and none of the Linux fixes.
final class Floor: URLProtocol {
  override class func canInit(with request: URLRequest) -> Bool { true }
  override class func canonicalRequest(for request: URLRequest) -> URLRequest { request }
  override func stopLoading() {}

  override func startLoading() {
    let headers: [String: String] = ["Content-Type": "image/png", "Content-Length": "2048"]
    guard let url = request.url,
      let response = HTTPURLResponse(url: url, statusCode: 200, httpVersion: "HTTP/1.1", headerFields: headers)
    else { return }
    client?.urlProtocol(self, didReceive: response, cacheStoragePolicy: .notAllowed)
    client?.urlProtocol(self, didLoad: sampleBody)
    client?.urlProtocolDidFinishLoading(self)
  }

  static func session() -> URLSession {
    let configuration: URLSessionConfiguration = .ephemeral
    configuration.urlCache = nil
    configuration.protocolClasses = [Floor.self]
    return URLSession(configuration: configuration)
  }
}
