// swift-tools-version: 6.0
import PackageDescription

let repository: String = Context.environment["REPOSITORY"] ?? ""

let package = Package(
  name: "App",
  dependencies: [.package(url: repository, from: "1.0.0")],
  targets: [
    .executableTarget(name: "app", dependencies: ["LocalResources"]),
    .testTarget(name: "AppTests", dependencies: ["LocalResources"], resources: [.copy("Fixtures")]),
    .testTarget(
      name: "FlatTests", dependencies: [.product(name: "LocalResourcesTesting", package: "LocalResources")],
      resources: [.process("Resources")]),
  ]
)
