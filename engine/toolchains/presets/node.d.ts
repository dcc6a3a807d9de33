// Enough of Node.js for tsc to accept a program, since @types/node is seldom installed.
declare var require: any, module: any, exports: any, global: any, process: any, console: any;
declare var __dirname: string, __filename: string, performance: any, structuredClone: any;
declare var setTimeout: any, setInterval: any, setImmediate: any, queueMicrotask: any;
declare var clearTimeout: any, clearInterval: any, clearImmediate: any;
declare var Buffer: any, TextDecoder: any, TextEncoder: any, URL: any, atob: any, btoa: any;
declare var AbortController: any, URLSearchParams: any;

type BufferEncoding = string;

interface Buffer extends Uint8Array {
    toString(encoding?: string, start?: number, end?: number): string;
    [method: string]: any;
}

declare namespace NodeJS {
    type Timeout = any;
    type ErrnoException = any;
    type ReadableStream = any;
    type WritableStream = any;
    type ReadStream = any;
    type WriteStream = any;
}

// Input keeps its real types, from which tsc infers those of the rest of a program.
declare module "fs" {
    export function readFileSync(file: any, encoding: string | { encoding: string }): string;
    export function readFileSync(file: any): Buffer;
    export const readSync: any, writeSync: any, openSync: any, closeSync: any, fstatSync: any;
    export const readFile: any, writeFile: any, writeFileSync: any, appendFileSync: any;
    export const existsSync: any, statSync: any, mkdirSync: any, readdirSync: any;
    export const unlinkSync: any, rmSync: any, createReadStream: any, createWriteStream: any;
    export const promises: any;
}
declare module "readline" {
    export interface Interface extends AsyncIterable<string> {
        on(event: "line", listener: (line: string) => void): this;
        on(event: string, listener: (...values: any[]) => void): this;
        question(prompt: string, listener: (answer: string) => void): void;
        [method: string]: any;
    }
    export type ReadLine = Interface;
    export function createInterface(...options: any[]): Interface;
}
declare module "node:fs" { export * from "fs"; }
declare module "node:readline" { export * from "readline"; }

declare module "node:*";
declare module "assert";
declare module "assert/strict";
declare module "buffer";
declare module "crypto";
declare module "events";
declare module "fs/promises";
declare module "os";
declare module "path";
declare module "perf_hooks";
declare module "process";
declare module "readline/promises";
declare module "stream";
declare module "util";
