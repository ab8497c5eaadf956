// swift-tools-version: 6.0
import PackageDescription

let package: Package = Package(
  name: "LocalResources",
  platforms: [.macOS(.v13), .iOS(.v16), .tvOS(.v16), .visionOS(.v1)],
  products: [
    .library(name: "LocalResources", targets: ["LocalResources"])
  ],
  targets: [
    // The library
    .systemLibrary(name: "CCurl", providers: [.apt(["libcurl4-openssl-dev"])]),
    .target(
      name: "LocalResources", dependencies: [.target(name: "CCurl", condition: .when(platforms: [.linux, .macOS]))]),
    .target(name: "TestSupport", dependencies: ["LocalResources"], path: "Tests/TestSupport"),
    .testTarget(name: "LocalResourcesTests", dependencies: ["LocalResources", "TestSupport"]),

    // The command

    // The server
  ]
)
