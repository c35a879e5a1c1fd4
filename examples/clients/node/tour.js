// A tour of the Gates service. Its argument is the server's HOST:PORT.
import { readFileSync } from "node:fs";
import { promisify } from "node:util";
import grpc from "@grpc/grpc-js";
import { loadFileDescriptorSetFromBuffer } from "@grpc/proto-loader";

const descriptors = readFileSync(new URL("build/gates.binpb", import.meta.url));
const contract = loadFileDescriptorSetFromBuffer(descriptors, { longs: Number, arrays: true });
const { GatesService } = grpc.loadPackageDefinition(contract).gates.v1;

const address = process.argv[2] ?? "127.0.0.1:50051";
const gates = new GatesService(address, grpc.credentials.createInsecure());
const train = promisify(gates.Train).bind(gates);
const predict = promisify(gates.Predict).bind(gates);

const name = "node-xor";
const xor = { name, table: { text: "xor" } };

const { model } = await train(xor);
console.log(`train: version ${model.version}, exact ${model.exact}`);

for await (const { model, progress } of gates.TrainStream({ request: xor })) {
  console.log(model ? `stream: version ${model.version}` : `progress: ${progress.phase}`);
}

const { bits } = await predict({ name, rows: ["00", "01", "10", "11"] });
console.log(`predict: ${bits.join(" ")}`);

await predict({ name, rows: ["012"] }).catch((error) => {
  console.log(`bad request: ${grpc.status[error.code]}, ${error.details}`);
});

const endless = { ...xor, recipe: { steps: 10_000_000 } };
await train(endless, { deadline: Date.now() + 300 }).catch((error) => {
  console.log(`deadline: ${grpc.status[error.code]}`);
});

gates.close();
