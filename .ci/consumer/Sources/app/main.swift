import Foundation
import LocalResources

let fixtures: FixtureService = try FixtureService(folders: [], mode: .offline)
fixtures.stub("*", .text("linked"))
let (data, _): (Data, URLResponse) = try await fixtures.session().data(from: URL(string: "https://example.com/")!)
print(String(decoding: data, as: UTF8.self))
