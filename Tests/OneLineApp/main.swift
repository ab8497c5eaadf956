import Foundation
import LocalResources

// An app whose only use of the library is this line. It saves each URL's body as 0, 1, 2…, and prints what it saw.
_ = URLProtocol.registerClass(LocalFileURLProtocol.self)

for (index, url) in CommandLine.arguments.dropFirst().compactMap(URL.init(string:)).enumerated() {
  do {
    let (body, response) = try await URLSession.shared.data(from: url)
    try body.write(to: URL(fileURLWithPath: String(index)))
    let reply = response as? HTTPURLResponse
    print(reply?.statusCode ?? 0, reply?.value(forHTTPHeaderField: "Content-Type") ?? "")
  } catch let error as URLError {
    print("URLError", error.code.rawValue)
  }
}
